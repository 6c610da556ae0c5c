package main

type rolesCmd struct{}
