//go:build deploy

package deployment_test

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/sftptest"
)

var manifests = []string{"kubernetes.yaml", "kubernetes-gateway.yaml"}

func TestKubernetesAdmitsThePodsAndTheyPayOrders(t *testing.T) {
	k := startCluster(t)
	startRedis(t)
	startKafkaStandIn(t)
	bank := sftptest.NewBank(t)
	k.install(startPostgres(t).createLogins(t), bank)
	k.checkThatFaultsAreRefused()

	migrate := k.admit("job/settlebatch-migrate")
	serve := k.admit("deployment/settlebatch-serve")
	consume := k.admit("deployment/settlebatch-consume")
	gateway := k.admit("deployment/settlebatch-gateway")
	command := func(args ...string) string {
		c := k.container(migrate)
		c.args = args
		return c.run(t)
	}
	k.container(migrate).run(t)
	command(applyRoles...)

	serving := k.start(serve)
	servicePort := k.kubectl("get", "service/settlebatch", "--output=jsonpath={.spec.ports[0].targetPort}")
	awaitOK(t, serve.url(servicePort)+"/readyz")
	shop := newShop(t, command)
	shop.uploadAndExport()

	// These two have the same port, and here they share a network.
	consuming := k.start(consume)
	shop.payByFolder(filepath.Join(k.claims, "settlebatch-out"), consume.Spec.SecurityContext.FSGroup)
	consuming.stop(t, consume.grace())
	carrying := k.start(gateway)
	shop.payByGateway(bank)
	carrying.stop(t, gateway.grace())

	serving.stop(t, serve.grace())
}

// install does what the manifests' comments say, and applies them.
func (k cluster) install(logins map[string]string, bank *sftptest.Bank) {
	k.t.Helper()
	for command, address := range logins {
		writeFile(k.t, filepath.Join(k.dir, command, "database-url"), address+"\n", 0o600)
		writeFile(k.t, filepath.Join(k.dir, command, "redis-url"), redisURL+"\n", 0o600)
	}
	writeFile(k.t, filepath.Join(k.dir, "acme-key"), readFile(k.t, bank.KeyFile), 0o600)
	for _, file := range manifests {
		for _, command := range instructions(k.t, file, "kubectl create secret") {
			k.kubectl(command[1:]...)
		}
		_, err := k.apply(readFile(k.t, deployFolder, file))
		must(k.t, err)
	}

	shipped := k.data("configmap", "settlebatch")["settings.yaml"]
	patch := object{"data": object{"settings.yaml": withBank(shipped, bank, "/etc/settlebatch/acme-key", "/keep")}}
	k.kubectl("patch", "configmap", "settlebatch", "--patch", encode(k.t, patch))
}

// checkThatFaultsAreRefused shows that the API server really judges what it is given.
func (k cluster) checkThatFaultsAreRefused() {
	k.t.Helper()
	misspelt := strings.ReplaceAll(readFile(k.t, deployFolder, manifests[0]), "livenessProbe", "livenesProbe")
	if _, err := k.apply(misspelt, "--dry-run=server"); err == nil || !strings.Contains(err.Error(), "unknown field") {
		k.t.Errorf("a misspelt field: got %v", err)
	}
	_, err := try(k.command("run", "unrestricted", "--image=settlebatch"))
	if err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		k.t.Errorf("a pod with no security context: got %v", err)
	}
}
