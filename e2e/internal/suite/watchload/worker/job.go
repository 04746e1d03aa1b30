package worker

import (
	"context"
	"fmt"
	"math"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

const (
	// jobName also names the Job's service account, role and binding.
	jobName  = "workers"
	podLabel = "prowgrid/worker"
)

// Plan says what workers to start.
type Plan struct {
	Namespace string
	// Resource is what the workers watch.
	Resource schema.GroupResource
	Image    string
	Workers  int
	// Patience is how long a worker may take to start or to answer.
	Patience time.Duration
	// Lifetime ends the workers, and their load, even if the tester was killed.
	Lifetime time.Duration
}

// Rights are those that the tester needs to start workers and talk to them.
func Rights() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		tester.Allow("configmaps", "create", "list", "watch", "update"),
		tester.Allow("serviceaccounts", "create"),
		tester.Allow("pods", "list", "watch"),
		tester.Allow("events", "list"),
		{APIGroups: []string{rbacv1.GroupName}, Resources: []string{"roles", "rolebindings"}, Verbs: []string{"create"}},
		{APIGroups: []string{batchv1.GroupName}, Resources: []string{"jobs"}, Verbs: []string{"create"}},
	}
}

// create makes the workers' mailboxes, rights and Job. All are in the run's namespace, and go with it.
func (p Plan) create(ctx context.Context, client *tester.Client) error {
	rbac, err := client.Group(rbacv1.SchemeGroupVersion, rbacv1.AddToScheme)
	if err != nil {
		return err
	}
	batch, err := client.Group(batchv1.SchemeGroupVersion, batchv1.AddToScheme)
	if err != nil {
		return err
	}
	type part struct {
		group    rest.Interface
		resource string
		object   tester.Object
	}
	meta := metav1.ObjectMeta{Name: jobName}
	parts := []part{{client.Core, "configmaps", &corev1.ConfigMap{ObjectMeta: orderMeta()}}}
	var reports []string
	for worker := range p.Workers {
		reports = append(reports, reportName(worker))
		parts = append(parts, part{client.Core, "configmaps", &corev1.ConfigMap{ObjectMeta: reportMeta(worker)}})
	}
	parts = append(parts,
		part{client.Core, "serviceaccounts", &corev1.ServiceAccount{ObjectMeta: meta}},
		part{rbac, "roles", &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{p.Resource.Group}, Resources: []string{p.Resource.Resource}, Verbs: []string{"list", "watch"}},
			tester.Allow("configmaps", "list", "watch"),
			{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"update"}, ResourceNames: reports},
		}}},
		part{rbac, "rolebindings", &rbacv1.RoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: jobName},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: jobName, Namespace: p.Namespace}},
		}},
		part{batch, "jobs", p.job()},
	)
	for _, part := range parts {
		part.object.SetNamespace(p.Namespace)
		if err := tester.Create(ctx, part.group, part.resource, part.object); err != nil {
			return fmt.Errorf("making the workers' %s: %w", part.resource, err)
		}
	}
	return nil
}

func (p Plan) job() *batchv1.Job {
	labels := map[string]string{podLabel: ""}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: jobName},
		Spec: batchv1.JobSpec{
			CompletionMode: new(batchv1.IndexedCompletion),
			Completions:    new(int32(p.Workers)),
			Parallelism:    new(int32(p.Workers)),
			// A replacement would not know what the lost worker had seen.
			BackoffLimit:          new(int32(0)),
			ActiveDeadlineSeconds: new(int64(math.Ceil(p.Lifetime.Seconds()))),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					ServiceAccountName:            jobName,
					RestartPolicy:                 corev1.RestartPolicyNever,
					TerminationGracePeriodSeconds: new(int64(1)),
					TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
						MaxSkew:           1,
						TopologyKey:       corev1.LabelHostname,
						WhenUnsatisfiable: corev1.ScheduleAnyway,
						LabelSelector:     &metav1.LabelSelector{MatchLabels: labels},
					}},
					Containers: []corev1.Container{p.container()},
				},
			},
		},
	}
}

// container meets the restricted Pod Security Standard. It has no CPU limit, since throttling would show as late delivery.
func (p Plan) container() corev1.Container {
	return corev1.Container{
		Name:                     Command,
		Image:                    p.Image,
		ImagePullPolicy:          corev1.PullIfNotPresent,
		Args:                     []string{Command},
		Env:                      []corev1.EnvVar{{Name: namespaceVariable, Value: p.Namespace}},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("100m"),
			corev1.ResourceMemory: resource.MustParse("64Mi"),
		}},
		SecurityContext: &corev1.SecurityContext{
			RunAsNonRoot:             new(true),
			RunAsUser:                new(int64(65532)),
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
}
