package main

type nextCmd struct{}
