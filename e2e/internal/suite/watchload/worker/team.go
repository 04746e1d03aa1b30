package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/usage"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

// Team is the tester's side of its workers.
type Team struct {
	plan    Plan
	client  corev1client.CoreV1Interface
	origin  time.Time
	reports <-chan letter

	sequence int
	// first holds the workers' clocks as read before the load.
	first []offset
	used  []usage.Usage
}

// answer is a report, with the ends of its exchange on the tester's clock.
type answer struct {
	report
	asked, arrived time.Duration
}

// Start makes the Job and waits for every worker to answer. Until ctx ends, lost is called if a worker's pod does.
// The workers go with the run's namespace. origin is the moment from which the writer's stamps count.
func Start(ctx context.Context, cluster *tester.Client, plan Plan, origin time.Time, lost func(error)) (*Team, error) {
	client, err := corev1client.NewForConfigAndClient(cluster.Config, cluster.HTTP)
	if err != nil {
		return nil, err
	}
	if nodes, err := client.Nodes().List(ctx, metav1.ListOptions{Limit: 1}); err == nil && len(nodes.Items) == 0 {
		return nil, errors.New("--workers needs a node to run pods on, and the cluster has none")
	}
	if err := plan.create(ctx, cluster); err != nil {
		return nil, err
	}
	t := &Team{plan: plan, client: client, origin: origin}
	t.reports = receive(ctx, client, plan.Namespace, metav1.ListOptions{LabelSelector: reportLabel})
	t.guard(ctx, lost)
	t.first, err = t.readClocks(ctx)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// WatchOneEach divides the share among the workers, and returns once every watch is open.
func (t *Team) WatchOneEach(ctx context.Context, target watcher.Target, share watcher.Share) error {
	watch := &watchOrder{Target: target, Share: share}
	for _, clock := range t.first {
		watch.Ahead = append(watch.Ahead, clock.estimate())
	}
	_, err := t.ask(ctx, order{Watch: watch}, t.plan.Patience)
	return err
}

// Settle has each worker wait for what it is owed, and adds up their tallies.
func (t *Team) Settle(ctx context.Context, owed ledger.Owed, drain time.Duration) (watcher.Tally, error) {
	answers, err := t.ask(ctx, order{Settle: &settleOrder{Owed: owed, Drain: drain}}, drain+t.plan.Patience)
	if err != nil {
		return watcher.Tally{}, err
	}
	tally := watcher.NewTally()
	for _, answer := range answers {
		if answer.Tally.Calm == nil || answer.Tally.Later == nil {
			return watcher.Tally{}, fmt.Errorf("worker %d reported no delivery times", answer.Worker)
		}
		tally.Add(answer.Tally)
		t.used = append(t.used, answer.Usage)
	}
	return tally, nil
}

// Usage is what each worker used between opening its watches and Settle.
func (t *Team) Usage() []usage.Usage {
	return t.used
}

// ClockError reads the clocks again, to take in their drift, and gives the most by which a delivery time can be wrong.
func (t *Team) ClockError(ctx context.Context) (time.Duration, error) {
	last, err := t.readClocks(ctx)
	if err != nil {
		return 0, err
	}
	var worst time.Duration
	for worker, first := range t.first {
		worst = max(worst, first.errorOf(first.estimate()), last[worker].errorOf(first.estimate()))
	}
	return worst, nil
}

func (t *Team) readClocks(ctx context.Context) ([]offset, error) {
	clocks := slices.Repeat([]offset{unknownOffset()}, t.plan.Workers)
	for range clockRounds {
		answers, err := t.ask(ctx, order{}, t.plan.Patience)
		if err != nil {
			return nil, err
		}
		for worker, answer := range answers {
			clocks[worker].narrow(answer.asked, answer.report, answer.arrived)
		}
	}
	return clocks, nil
}

// ask posts an order and waits for every worker's answer.
func (t *Team) ask(ctx context.Context, next order, patience time.Duration) ([]*answer, error) {
	t.sequence++
	next.Format = format
	next.Sequence = t.sequence
	asked := time.Since(t.origin)
	if err := post(ctx, t.client.ConfigMaps(t.plan.Namespace), orderMeta(), next); err != nil {
		return nil, err
	}
	answers := make([]*answer, t.plan.Workers)
	timeUp := time.After(patience)
	for {
		silent := slices.Index(answers, nil)
		if silent < 0 {
			return answers, nil
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-timeUp:
			return nil, fmt.Errorf("worker %d was lost: no answer in %s (--worker-timeout); %s", silent, patience, t.whySilent(ctx, silent))
		case letter := <-t.reports:
			got := &answer{asked: asked, arrived: letter.arrived.Sub(t.origin)}
			if err := json.Unmarshal(letter.text, &got.report); err != nil {
				return nil, fmt.Errorf("reading a worker's report: %w", err)
			}
			if got.Sequence == t.sequence && got.Worker >= 0 && got.Worker < len(answers) {
				answers[got.Worker] = got
			}
		}
	}
}
