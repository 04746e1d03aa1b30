package density

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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

func databaseName(pair int) string { return fmt.Sprintf("database-%d", pair) }

// createServices makes every Service before any pod, so that each pod gets the links of all of them.
func (r *run) createServices(ctx context.Context) error {
	r.serviceIPs = make([]string, r.total/2)
	return inParallel(ctx, len(r.serviceIPs), func(ctx context.Context, pair int) error {
		namespace, _ := r.placeOf(pair)
		service := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: databaseName(pair), Labels: r.session.Labels()},
			Spec: corev1.ServiceSpec{
				Selector: map[string]string{databaseLabel: databaseName(pair)},
				Ports:    []corev1.ServicePort{{Port: postgresPort}},
			},
		}
		if err := r.create(ctx, "services", service).Into(service); err != nil {
			return fmt.Errorf("creating Service %s/%s: %w", namespace, databaseName(pair), err)
		}
		r.serviceIPs[pair] = service.Spec.ClusterIP
		return nil
	})
}

func (r *run) makeDatabase(pod *corev1.Pod, pair int) {
	pod.Name = databaseName(pair)
	pod.Labels[databaseLabel] = pod.Name
	c := &pod.Spec.Containers[0]
	c.Env = []corev1.EnvVar{{Name: "POSTGRES_PASSWORD", Value: r.password}}
	c.Ports = []corev1.ContainerPort{{ContainerPort: postgresPort}}
}

// makeClient hands the client its Service's address, so that it needs neither DNS nor service links.
func (r *run) makeClient(pod *corev1.Pod, pair int) {
	pod.Name = fmt.Sprintf("client-%d", pair)
	c := &pod.Spec.Containers[0]
	c.Command = []string{"sh", "-c", clientScript}
	c.Env = []corev1.EnvVar{
		{Name: "PGHOST", Value: r.serviceIPs[pair]},
		{Name: "PGUSER", Value: "postgres"},
		{Name: "PGPASSWORD", Value: r.password},
		{Name: "PGCONNECT_TIMEOUT", Value: "5"},
		{Name: "QUERY_INTERVAL", Value: fmt.Sprint(int(r.queryInterval.Seconds()))},
	}
	// Ready means that a query has been answered. A readiness probe would go on, and its execs would swamp the runtime's CPU.
	c.StartupProbe = &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"psql", "-qc", "select from visits limit 1"}}},
		PeriodSeconds:    2,
		TimeoutSeconds:   10,
		FailureThreshold: 1000,
	}
}
