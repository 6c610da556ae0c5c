package main

type ordersBulkCmd struct{}

type runsChangeCmd struct{}
