package main

type exportCmd struct{}
