package rehearse

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

//go:embed rights.yaml
var rights []byte

const (
	// rightsName is that of each object in rights.yaml.
	rightsName     = "prowgrid-rehearsal"
	rightsPatience = 2 * time.Minute
	tokenLifetime  = 7 * 24 * time.Hour

	admissionFile = "admission.yaml"
	// admissionConfig holds every pod to the baseline level, but for the job's own, which the administrator makes.
	admissionConfig = `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults: {enforce: baseline}
      exemptions: {usernames: [admin]}
`
)

// confiningFlags are those of every rehearsal's cluster.
func confiningFlags(admissionFile string) []string {
	return []string{
		"--apiserver-flag=admission-control-config-file=" + admissionFile,
		"--kubelet-flag=seccomp-default=true",
		"--kubelet-setting=enableSystemLogHandler=false",
	}
}

// The components run as root among this machine's files. A job may tune them, but not tell them what to read, write or trust.
var (
	// plainValue is a number, a duration, a quantity or a boolean.
	plainValue = regexp.MustCompile(`^(true|false|-?[0-9][0-9a-zA-Z.]*)$`)
	// tuningKeys take other values, which name no file, address or credential.
	tuningKeys = []string{
		"feature-gates", "featureGates", "watch-cache-sizes", "profiles", "evictionHard", "kubeReserved", "systemReserved",
		"configMapAndSecretChangeDetectionStrategy", "cpuManagerPolicy", "memoryManagerPolicy", "topologyManagerPolicy",
	}
)

// onlyTunes reports whether a job may give its rehearsal's cluster this flag of a deployer.
func onlyTunes(flag kubetest2.Flag) bool {
	switch {
	case flag.Name == "runtime-version":
		return plainValue.MatchString(strings.TrimPrefix(flag.Value.Text, "v"))
	case !clusterflags.Has(flag.Name) || clusterflags.NamesFile(flag.Name):
		return false
	case !clusterflags.Repeats(flag.Name):
		return true
	}
	key, value, _ := strings.Cut(strings.TrimLeft(flag.Value.Text, "-"), "=")
	return plainValue.MatchString(value) || slices.Contains(tuningKeys, key)
}

// writeJobKubeconfig gives a pod the rights of rights.yaml, once the limits on them hold.
func (c *localCluster) writeJobKubeconfig(ctx context.Context, file string) error {
	create := exec.CommandContext(ctx, c.kubectl, "create", "--validate=false", "--filename=-",
		"--kubeconfig="+c.Env["KUBECONFIG"], "--cache-dir="+file+".cache")
	create.Stdin = bytes.NewReader(rights)
	if said, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("making the job's rights: %w: %s", err, said)
	}
	request := &authenticationv1.TokenRequest{}
	request.Spec.ExpirationSeconds = new(int64(tokenLifetime.Seconds()))
	issued, err := c.core.ServiceAccounts(metav1.NamespaceSystem).CreateToken(ctx, rightsName, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	if err := c.awaitPolicy(ctx, issued.Status.Token); err != nil {
		return err
	}
	service, err := c.core.Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	server := "https://" + net.JoinHostPort(service.Spec.ClusterIP, "443")
	content, err := clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{rightsName: {Server: server, CertificateAuthorityData: c.config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{rightsName: {Token: issued.Status.Token}},
		Contexts:       map[string]*api.Context{rightsName: {Cluster: rightsName, AuthInfo: rightsName}},
		CurrentContext: rightsName,
	})
	if err != nil {
		return err
	}
	// The job may run as any user. The folder above is private.
	return os.WriteFile(file, content, 0o644)
}

// awaitPolicy waits until the policy refuses a write that the role allows. The server takes both in a moment after they are made.
func (c *localCluster) awaitPolicy(ctx context.Context, token string) error {
	config := rest.AnonymousClientConfig(c.config)
	config.BearerToken = token
	core, err := newClient(config)
	if err != nil {
		return err
	}
	var refusal error
	err = wait.PollUntilContextTimeout(ctx, pollPeriod, rightsPatience, true, func(ctx context.Context) (bool, error) {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: rightsName}}
		_, refusal = core.ConfigMaps(metav1.NamespaceSystem).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return refusal != nil && strings.Contains(refusal.Error(), "a rehearsed job may not"), nil
	})
	if err != nil {
		return fmt.Errorf("the limits on the job's rights did not take effect (%v): %w", refusal, err) //nolint:errorlint // It may be nil.
	}
	return nil
}
