package main

type controlsCmd struct{}
