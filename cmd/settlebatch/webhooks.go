package main

type webhooksCmd struct{}
