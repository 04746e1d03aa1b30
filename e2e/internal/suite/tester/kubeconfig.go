package tester

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/prowgrid/prowgrid/e2e/internal/kubeyaml"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// deployerVariable is set by every kubetest2 deployer for its tester.
const deployerVariable = "KUBETEST2_RUN_ID"

// requireCluster keeps the load off whichever cluster happens to be the current one.
func (o options) requireCluster() error {
	if o.kubeconfig != "" || o.context != "" || os.Getenv(deployerVariable) != "" {
		return nil
	}
	return errors.New("say which cluster to load, with --kubeconfig=FILE or --context=NAME;\n" +
		"or run it under a deployer, such as kubetest2-local --up --down --test=NAME")
}

// loadKubeconfig never falls back to the pod's own service account, as client-go would:
// in a Prow job, that would put the load on the build cluster.
func (o options) loadKubeconfig() (config *rest.Config, context string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	rules.MigrationRules = nil
	rules.WarnIfAllMissing = false
	file, err := rules.Load()
	if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", cmp.Or(syntaxError(rules.GetLoadingPrecedence()), err))
	}
	where := strings.Join(rules.GetLoadingPrecedence(), " or ")
	if o.context != "" && file.Contexts[o.context] == nil {
		known := slices.Collect(maps.Keys(file.Contexts))
		return nil, "", fmt.Errorf("--context=%s is not in %s: %s", o.context, where, diag.Suggestion(o.context, known))
	}
	config, err = clientcmd.NewNonInteractiveClientConfig(*file, o.context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster in " + where +
			": set --kubeconfig or --context, or run under a deployer, such as kubetest2-local --up --down")
	}
	if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return config, cmp.Or(o.context, file.CurrentContext), nil
}

// syntaxError names what is wrong with a kubeconfig's YAML. It quotes no line, which could hold a credential.
func syntaxError(names []string) error {
	for _, name := range names {
		file, err := kubeyaml.Read(name)
		if err != nil {
			continue
		}
		if _, err := file.Document(); err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			return errors.New(cause)
		}
	}
	return nil
}

// describedCluster is what its deployer says of the cluster, if anything.
func (s *Session) describedCluster() *suite.Cluster {
	described, err := suite.DescribedCluster(cmp.Or(s.opts.kubeconfig, os.Getenv("KUBECONFIG")))
	if err != nil {
		s.Warnf("the deployer's description of the cluster is not used: %v", err)
	}
	return described
}
