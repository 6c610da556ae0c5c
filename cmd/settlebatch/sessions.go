package main

type sessionsCmd struct{}
