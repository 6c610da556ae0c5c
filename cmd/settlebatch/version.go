package main

import (
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type versionCmd struct{}

func (versionCmd) Run(a *app) error {
	build, err := ops.ThisBuild()
	if err != nil {
		return err
	}
	return a.print(build, func(p *render.Page) { p.Linef("settlebatch %s, built with %s", build.Version, build.Go) })
}
