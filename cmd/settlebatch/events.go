package main

type eventsCmd struct{}
