package workload

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

// The Debian build, whose files belong to user 999; Alpine's belong to another.
var postgresImage = Image{
	Supplied: suite.PostgresImage,
	Public:   "mirror.gcr.io/library/postgres:17",
	User:     999,
	Probe:    []string{"psql", "--version"},
}

const (
	postgresPort  = 5432
	databaseLabel = "prowgrid/database"
)

// clientScript writes and reads a row for each query, with a new process and connection every time.
// It exits, which fails the run with psql's message, when the database does not come or goes away.
const clientScript = `tries=0
until psql -qc 'create table if not exists visits (at timestamptz)'; do
  tries=$((tries + 1))
  [ "$tries" -lt 300 ] || exit 1
  sleep 1
done
misses=0
while [ "$misses" -lt 3 ]; do
  if psql -qAt -c 'insert into visits values (now()); select count(*) from visits'; then misses=0; else misses=$((misses + 1)); fi
  sleep "$QUERY_INTERVAL"
done
exit 1
`

// heavy is pairs of pods: PostgreSQL behind a Service, and a client that queries it.
type heavy struct {
	plain
	queryInterval time.Duration
	password      string
	// serviceIPs has the address of each pair's database.
	serviceIPs []string
}

func (h *heavy) AddFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&h.queryInterval, "query-interval", 5*time.Second, "each client's pause between queries, in whole seconds")
}

func (*heavy) Traits() Traits {
	return Traits{
		Name:   "heavy",
		Image:  postgresImage,
		Hold:   time.Minute,
		Paired: true,
		Gate:   slices.Concat(startupFigures, nodeFigures, []string{PodCPUFigure}),
		Makes:  []string{"services"},
	}
}

func (h *heavy) Validate(_ *Settings, flags *Flags) {
	flags.Require(h.queryInterval >= time.Second && h.queryInterval%time.Second == 0, "query-interval",
		"must be whole seconds, at least 1s")
}

func databaseName(pair int) string { return fmt.Sprintf("database-%d", pair) }

// Prepare makes every Service before any pod, so that each pod gets the links of all of them.
func (h *heavy) Prepare(ctx context.Context, run *Run) error {
	h.password = rand.Text()
	h.serviceIPs = make([]string, run.Total/2)
	return InParallel(ctx, len(h.serviceIPs), func(ctx context.Context, pair int) error {
		service := &corev1.Service{
			ObjectMeta: run.Meta(run.NamespaceOf(2*pair), databaseName(pair)),
			Spec: corev1.ServiceSpec{
				Selector: map[string]string{databaseLabel: run.Session.Name(databaseName(pair))},
				Ports:    []corev1.ServicePort{{Port: postgresPort}},
			},
		}
		if err := run.Create(ctx, "services", service); err != nil {
			return err
		}
		err := run.Session.Client.Core.Get().Namespace(service.Namespace).Resource("services").Name(service.Name).Do(ctx).Into(service)
		h.serviceIPs[pair] = service.Spec.ClusterIP
		return err
	})
}

func (h *heavy) Shape(run *Run, pod *corev1.Pod, i int) {
	pair := i / 2
	if i%2 == 1 {
		h.makeClient(pod, pair)
		return
	}
	pod.Name = databaseName(pair)
	pod.Labels[databaseLabel] = run.Session.Name(pod.Name)
	c := &pod.Spec.Containers[0]
	c.Env = []corev1.EnvVar{{Name: "POSTGRES_PASSWORD", Value: h.password}}
	c.Ports = []corev1.ContainerPort{{ContainerPort: postgresPort}}
}

func (*heavy) ShapeFirst(pod *corev1.Pod) {
	pod.Spec.Containers[0].Command = []string{"sleep", "86400"}
}

// makeClient hands the client its Service's address, so that it needs neither DNS nor service links.
func (h *heavy) makeClient(pod *corev1.Pod, pair int) {
	pod.Name = fmt.Sprintf("client-%d", pair)
	c := &pod.Spec.Containers[0]
	c.Command = []string{"sh", "-c", clientScript}
	c.Env = []corev1.EnvVar{
		{Name: "PGHOST", Value: h.serviceIPs[pair]},
		{Name: "PGUSER", Value: "postgres"},
		{Name: "PGPASSWORD", Value: h.password},
		{Name: "PGCONNECT_TIMEOUT", Value: "5"},
		{Name: "QUERY_INTERVAL", Value: fmt.Sprint(int(h.queryInterval.Seconds()))},
	}
	// Ready means that a query has been answered. A readiness probe would go on, and its execs would swamp the runtime's CPU.
	c.StartupProbe = &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"psql", "-qc", "select from visits limit 1"}}},
		PeriodSeconds:    2,
		TimeoutSeconds:   10,
		FailureThreshold: 1000,
	}
}
