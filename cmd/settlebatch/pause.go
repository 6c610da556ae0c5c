package main

type pauseCmd struct{}

type resumeCmd struct{}
