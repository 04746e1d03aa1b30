package tester

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

const (
	grantPoll     = 100 * time.Millisecond
	grantPatience = 30 * time.Second
)

// Access is what a run, with given flags, does in the cluster.
type Access struct {
	// Makes names the resources of core/v1 that the run creates in its namespaces.
	Makes []string
	// Rules are the rights that it needs besides.
	Rules []rbacv1.PolicyRule
	// NewNamespace is true if it makes a namespace even under --namespace.
	NewNamespace bool
}

// Allow is a rule for a resource of core/v1.
func Allow(resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}
}

// AllowWriting is the rule for a resource whose objects the run makes, follows and removes.
func AllowWriting(resource schema.GroupResource) rbacv1.PolicyRule {
	rule := Allow(resource.Resource, "create", "get", "list", "watch", "update", "patch", "delete", "deletecollection")
	rule.APIGroups = []string{resource.Group}
	return rule
}

// clusterRole holds every right that the run needs.
func clusterRole(suite Suite, opts options) *rbacv1.ClusterRole {
	access := suite.Access()
	rules := []rbacv1.PolicyRule{
		{NonResourceURLs: []string{"/version", "/metrics"}, Verbs: []string{"get"}},
		Allow("nodes", "list"),
		{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"list"}},
	}
	if opts.namespace == "" || access.NewNamespace {
		rules = append(rules, Allow("namespaces", "create", "get", "delete"))
		if slices.Contains(access.Makes, "pods") {
			rules = append(rules, Allow("serviceaccounts", "create"))
		}
	}
	for _, resource := range access.Makes {
		rules = append(rules, AllowWriting(schema.GroupResource{Resource: resource}))
	}
	return &rbacv1.ClusterRole{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole"},
		ObjectMeta: metav1.ObjectMeta{Name: "prowgrid-" + suite.Name},
		Rules:      slices.Concat(rules, access.Rules, observingRules(opts)),
	}
}

func printRole(out io.Writer, role *rbacv1.ClusterRole) error {
	text, err := yaml.Marshal(role)
	if err != nil {
		return err
	}
	_, err = out.Write(text)
	return err
}

// grant has the kubeconfig's own user bind the run's role to the user of --as, until the run has cleaned up.
func (s *Session) grant(ctx context.Context, owner *Client) error {
	rbac, err := owner.Group(rbacv1.SchemeGroupVersion, rbacv1.AddToScheme)
	if err != nil {
		return err
	}
	role := clusterRole(s.suite, s.opts)
	role.Name += "-" + s.ID
	role.Labels = s.Labels()
	// No other role allows this path, so it shows when the server has taken the binding in.
	marker := "/" + role.Name
	role.Rules = append(role.Rules, rbacv1.PolicyRule{NonResourceURLs: []string{marker}, Verbs: []string{"get"}})
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: s.opts.as}},
	}
	revoke := func(ctx context.Context) error {
		// Rights must not outlast the run, even if the rest of the clean-up ran out of time.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), hopelessAfter)
		defer cancel()
		var errs []error
		for _, resource := range []string{"clusterrolebindings", "clusterroles"} {
			err := rbac.Delete().Resource(resource).Name(role.Name).Do(ctx).Error()
			if err != nil && !apierrors.IsNotFound(err) {
				errs = append(errs, fmt.Errorf("%s/%s is left: %w", resource, role.Name, err))
			}
		}
		return errors.Join(errs...)
	}
	err = Create(ctx, rbac, "clusterroles", role)
	if !Refused(err) {
		s.revoke = revoke
	}
	if err == nil {
		err = Create(ctx, rbac, "clusterrolebindings", binding)
	}
	if err != nil {
		return fmt.Errorf("granting %s the run's rights (--grant): %w", s.opts.as, err)
	}
	return s.awaitRight(ctx, marker)
}

func (s *Session) awaitRight(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(retry.Within(ctx, 0), grantPatience)
	defer cancel()
	for {
		err := s.Client.Core.Get().AbsPath(path).Do(ctx).Error()
		if !apierrors.IsForbidden(err) {
			return nil
		}
		if measure.Sleep(ctx, grantPoll) != nil {
			return fmt.Errorf("the rights of --grant did not take effect: %w", err)
		}
	}
}
