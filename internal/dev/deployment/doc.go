// Package deployment has only tests, which run the Dockerfile's image and the files of deploy/. They have the build tag
// deploy, and need the tools and the network of their own that .ci/deploy gives them.
//
// No kubelet or Docker engine takes part. The tests read what the API server or Compose makes of a file, and start each
// container with runc, as those would. The units run under a real systemd, in a container.
package deployment
