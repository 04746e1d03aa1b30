package check

import (
	"net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sDashboard = "k8s-dashboard"

const presubmitColumns = 20

var (
	dashboardPrefixes = strings.Fields(`sig wg presubmits conformance provider kops minikube cluster-api kubernetes-clients
		amazon containerd cos gardener google ibm istio jetstack kubevirt lambda nvidia redhat vmware`)
	// offTestGrid starts the names of the repositories whose presubmits need no test group.
	offTestGrid = strings.Fields(`
		containerd/cri kubernetes-security/ kubernetes/client-go kubernetes/cloud-provider-openstack kubernetes/dns
		kubernetes/enhancements kubernetes/ingress-gce kubernetes/kubeadm kubernetes/minikube kubernetes-sigs/cluster-capacity
		kubernetes-sigs/gcp-filestore-csi-driver kubernetes-sigs/kind kubernetes-sigs/kubebuilder-declarative-pattern
		kubernetes-sigs/kubetest2 kubernetes-sigs/oci-proxy kubernetes-sigs/scheduler-plugins kubernetes-sigs/service-catalog
		kubernetes-sigs/slack-infra kubernetes-sigs/sig-storage-local-static-provisioner kubernetes-sigs/testing_frameworks`)
)

func startsWithAny(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func unknownPrefix(pos diag.Pos, name string) diag.Problem {
	return diag.Error(pos, k8sDashboard, "the name %s starts with no prefix that test-infra knows", name).
		Hintf("start it with its owner, such as sig-node-").As("prefix")
}

func startK8sDashboards(p *project) func(*subject) {
	group := p.Spec.DashboardGroup
	// The group of an import stands for no group: it is there so that nothing is declared.
	if group.Value != "" && group.Value != testgrid.ImportedGroup && !startsWithAny(group.Value, dashboardPrefixes) {
		p.problems.Add(unknownPrefix(group.Pos, group.Value))
	} else if group.Value == "sig-node" {
		p.problems.Add(diag.Error(group.Pos, k8sDashboard,
			"test-infra declares the group sig-node by hand, and no group can be declared twice").
			Hintf("use a group such as sig-node-grid"))
	}
	shown := namesOnDashboards(p, func(string) bool { return true })
	parse := memo(func(address string) error {
		_, err := mail.ParseAddress(address)
		return err
	})
	return func(s *subject) {
		// A job that speaks of its test group has a tab that is declared by hand.
		declaredByHand := s.Annotation(testgrid.CreateGroup) != nil
		exempt := s.Kind() == spec.KindPresubmit && startsWithAny(s.Repo.Text, offTestGrid)
		if !shown[s.Name] && !declaredByHand && !exempt {
			s.report(nil, diag.Error(s.Pos(), k8sDashboard, "test-infra wants every job on a dashboard").Hintf("add dashboards: [NAME]"))
		}
		for _, dashboard := range s.Dashboards {
			switch name := dashboard.Text; {
			case group.Value != "" && strings.HasPrefix(name, group.Value+"-"):
			case !startsWithAny(name, dashboardPrefixes):
				s.report(dashboard, unknownPrefix(dashboard.Pos, name))
			case group.Value == "" && strings.HasPrefix(name, "sig-"):
				s.report(dashboard, diag.Warning(dashboard.Pos, k8sDashboard,
					"%s is declared in no group, and test-infra wants a SIG's dashboards in one", name).
					Hintf("set dashboardGroup: dashboards named after it are declared in it, and others are taken to exist").As("group"))
			}
		}
		columns := s.Annotation(testgrid.ColumnsRecent)
		if n, err := strconv.Atoi(columns.String()); err == nil && n < presubmitColumns && s.Kind() == spec.KindPresubmit {
			s.report(columns, diag.Error(columns.Pos, k8sDashboard,
				"test-infra wants %d recent columns or more for a presubmit", presubmitColumns).
				Hintf("remove the annotation"))
		}
		if addresses := s.Annotation(testgrid.AlertEmail); addresses.String() != "" && len(s.Dashboards) > 0 {
			for address := range strings.SplitSeq(addresses.Text, ",") {
				// TestGrid's own validation counts the @ signs.
				if err := parse(address); err != nil && strings.Count(address, "@") == 1 {
					s.report(addresses, diag.Error(addresses.Pos, k8sDashboard, "%q is not an address", address).
						Hintf("separate addresses with commas"))
				}
			}
		}
	}
}

// namesOnDashboards lists the jobs on any wanted dashboard by name, since presubmits that share a name share one tab.
func namesOnDashboards(p *project, wanted func(dashboard string) bool) map[string]bool {
	names := map[string]bool{}
	for _, j := range p.Jobs {
		for _, dashboard := range j.Dashboards {
			if wanted(dashboard.Text) {
				names[j.Name] = true
			}
		}
	}
	return names
}
