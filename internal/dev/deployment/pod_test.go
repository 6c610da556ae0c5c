//go:build deploy

package deployment_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// pod has the fields of a Pod that the test acts on, in place of a kubelet.
type pod struct {
	Metadata struct{ Annotations map[string]string }
	Spec     struct {
		TerminationGracePeriodSeconds int
		SecurityContext               struct {
			RunAsUser, RunAsGroup, FSGroup int
			SeccompProfile                 struct{ Type string }
		}
		InitContainers, Containers []podContainer
		Volumes                    []volume
	}
}

type reference struct{ Name string }

type podContainer struct {
	Args    []string
	EnvFrom []struct{ ConfigMapRef reference }
	Env     []struct{ Name, Value string }
	Ports   []struct {
		Name          string
		ContainerPort int
	}
	LivenessProbe, ReadinessProbe struct{ HTTPGet struct{ Path, Port string } }
	Lifecycle                     struct {
		PreStop struct{ Sleep struct{ Seconds int } }
	}
	Resources       struct{ Limits struct{ Memory string } }
	SecurityContext struct{ ReadOnlyRootFilesystem, AllowPrivilegeEscalation bool }
	VolumeMounts    []struct {
		Name, MountPath string
		ReadOnly        bool
	}
}

type volume struct {
	Name                  string
	EmptyDir              *struct{}
	PersistentVolumeClaim *struct{ ClaimName string }
	Projected             *struct {
		DefaultMode os.FileMode
		Sources     []struct{ ConfigMap, Secret *reference }
	}
}

// admit has the API server make a pod from the template of a workload, such as job/settlebatch-migrate.
func (k cluster) admit(workload string) pod {
	k.t.Helper()
	manifest := decode[object](k.t, k.kubectl("get", workload, "--output=jsonpath={.spec.template}"))
	manifest["apiVersion"], manifest["kind"] = "v1", "Pod"
	manifest["metadata"].(object)["name"] = filepath.Base(workload)
	stored, err := k.apply(encode(k.t, manifest))
	must(k.t, err)
	p := decode[pod](k.t, stored)
	if len(p.Spec.Containers) != 1 || len(p.Spec.InitContainers) != 0 {
		k.t.Fatalf("%s has several containers, and this test would run only the first", workload)
	}
	return p
}

// container is the pod's container as a kubelet would start it. The level restricted has left it no capabilities.
func (k cluster) container(p pod) container {
	k.t.Helper()
	given, security := p.Spec.Containers[0], p.Spec.SecurityContext
	c := fromImage(k.t, given.Args...)
	c.uid, c.gid, c.groups = security.RunAsUser, security.RunAsGroup, []int{security.FSGroup}
	c.seccomp = security.SeccompProfile.Type == "RuntimeDefault"
	c.readOnly = given.SecurityContext.ReadOnlyRootFilesystem
	c.noNewPrivileges = !given.SecurityContext.AllowPrivilegeEscalation
	gibibytes, err := strconv.ParseInt(strings.TrimSuffix(given.Resources.Limits.Memory, "Gi"), 10, 64)
	must(k.t, err)
	c.memoryBytes = gibibytes << 30

	for _, source := range given.EnvFrom {
		for name, value := range k.data("configmap", source.ConfigMapRef.Name) {
			c.env = append(c.env, name+"="+value)
		}
	}
	for _, variable := range given.Env {
		c.env = append(c.env, variable.Name+"="+variable.Value)
	}

	folders := map[string]string{}
	for _, v := range p.Spec.Volumes {
		folders[v.Name] = k.makeVolume(v, security.FSGroup)
	}
	for _, m := range given.VolumeMounts {
		access := "rw"
		if m.ReadOnly {
			access = "ro"
		}
		c.mounts = append(c.mounts, bind(folders[m.Name], m.MountPath, access))
	}
	return c
}

// makeVolume gives the volume's folder, which belongs to root and the pod's fsGroup.
func (k cluster) makeVolume(v volume, fsGroup int) string {
	k.t.Helper()
	folder := openFolder(k.t)
	if claim := v.PersistentVolumeClaim; claim != nil {
		k.kubectl("get", "persistentvolumeclaim", claim.ClaimName)
		folder = filepath.Join(k.claims, claim.ClaimName)
	}
	run(k.t, "install", "--directory", "--mode", "2775", "--group", strconv.Itoa(fsGroup), folder)

	switch {
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			kind, name := "configmap", source.ConfigMap
			if source.Secret != nil {
				kind, name = "secret", source.Secret
			}
			for file, content := range k.data(kind, name.Name) {
				writeFile(k.t, filepath.Join(folder, file), content, v.Projected.DefaultMode)
			}
		}
	case v.EmptyDir == nil && v.PersistentVolumeClaim == nil:
		k.t.Fatalf("the volume %s is of a kind that this test can't make", v.Name)
	}
	return folder
}

// start waits until the pod's probes pass, and its metrics are where its annotation says.
func (k cluster) start(p pod) *process {
	k.t.Helper()
	running := k.container(p).start(k.t)
	c := p.Spec.Containers[0]
	awaitOK(k.t, p.url(c.LivenessProbe.HTTPGet.Port)+c.LivenessProbe.HTTPGet.Path)
	awaitOK(k.t, p.url(c.ReadinessProbe.HTTPGet.Port)+c.ReadinessProbe.HTTPGet.Path)
	awaitOK(k.t, "http://127.0.0.1:"+p.Metadata.Annotations["prometheus.io/port"]+"/metrics")
	return running
}

// url is the address of the port with that name, or empty if the pod has none.
func (p pod) url(portName string) string {
	for _, port := range p.Spec.Containers[0].Ports {
		if port.Name == portName {
			return fmt.Sprintf("http://127.0.0.1:%d", port.ContainerPort)
		}
	}
	return ""
}

// grace is the time that is left between SIGTERM and SIGKILL.
func (p pod) grace() time.Duration {
	pause := p.Spec.Containers[0].Lifecycle.PreStop.Sleep.Seconds
	return time.Duration(p.Spec.TerminationGracePeriodSeconds-pause) * time.Second
}
