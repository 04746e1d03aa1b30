package watchload

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/usage"
	"github.com/prowgrid/prowgrid/internal/contract"
)

func probe(flags string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = Main(append([]string{"--help"}, strings.Fields(flags)...), &out, &errs)
	return status, out.String(), errs.String()
}

func TestTheProbeRefusesInvalidFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--scenario=by-uid":        "one of by-name, by-label",
		"--watchers=0":             "--watchers must be from 1",
		"--objects=-1":             "--objects must be from 1",
		"--rate=0":                 "--rate must be above 0",
		"--rate=NaN":               "--rate must be above 0",
		"--rate=Inf --allow-large": "--rate must be above 0",
		"--duration=0s":            "--duration must be above 0",
		"--duration=10":            "missing unit",
		"--duration=1h":            "--timeout (15m0s) must be longer",
		"--rate=0.01":              "fewer than two writes",
		"--scenario=scoped --unrelated-rate=0.01":                 "fewer than two writes",
		"--object-size=2000000":                                   "--object-size must be from 0",
		"--watchers=5 --connections=6":                            "must not exceed --watchers",
		"--watchers=5 --workers=6":                                "must not exceed --watchers",
		"--delivery-limit=-1s":                                    "must not be negative",
		"--worker-image=x":                                        "nothing without --workers",
		"--slow-watchers=3":                                       "does nothing in scenario by-name",
		"--scenario=scoped --workers=2":                           "does nothing in scenario scoped",
		"--scenario=outage --etcd-stop-command=x":                 "give both",
		"--scenario=outage --outage-duration=25s":                 "under two thirds",
		"--scenario=outage --outage-duration=0s":                  "--outage-duration must be above 0",
		"--scenario=client":                                       "needs --client-command",
		"--client-command=x":                                      "it is for client",
		"--resource=pods,secrets":                                 "must name one resource",
		"--set=a=b":                                               "nothing without --manifest",
		"--manifest=missing.yaml":                                 "no such file",
		"--resource=pods --object-size=300000":                    "--object-size must be from 0",
		"--workers=1 --namespace=a":                               "namespace of their own",
		"--scenario=scoped --namespace=a --unrelated-namespace=a": "must differ",
		"--watchers=10001":                                        "--allow-large",
		"--objects=10001":                                         "--allow-large",
		"--rate=10001":                                            "--allow-large",
		"--objects=2000 --object-size=600000":                     "GB stored",
		"--object-size=1000000":                                   "GB stored",
		"--scenario=scoped --objects=9600":                        "10100 objects",
		"--scenario=slow-watcher --watchers=9999":                 "10009 watchers",
		"--watchers=0 --objects=0":                                "--objects must be",
	} {
		if status, _, stderr := probe(flags); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: got status %d and %q, want 2 and %q", flags, status, stderr, want)
		}
	}
}

func TestTheProbeAcceptsSoundFlags(t *testing.T) {
	sound := []string{"--watchers=10000", "--watchers=20000 --objects=20000 --allow-large", "--rate=0.5", "--workers=4",
		"--scenario=scoped --workers=0"}
	for _, scenario := range scenarioNames("") {
		if scenario == client {
			scenario += " --client-command=true"
		}
		sound = append(sound, "--scenario="+scenario)
	}
	for _, flags := range sound {
		if status, stdout, stderr := probe(flags); status != 0 || !strings.Contains(stdout, "--watchers int") {
			t.Errorf("%s: got status %d, %q and %q", flags, status, stdout, stderr)
		}
	}
}

func TestARunNamesWhatItLacks(t *testing.T) {
	for _, name := range []string{contract.EtcdStopVariable, contract.EtcdStartVariable, contract.WatchLoadImageVariable} {
		t.Setenv(name, "")
	}
	for want, opts := range map[string]*options{"--etcd-stop-command": {kind: outageKind}, "--worker-image": {workers: 1}} {
		if err := opts.readEnvironment(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %s", err, want)
		}
	}
}

func TestAWorkerStartedByHandIsWrongUsage(t *testing.T) {
	t.Setenv("JOB_COMPLETION_INDEX", "")
	var stderr bytes.Buffer
	if status := Main([]string{"worker"}, &stderr, &stderr); status != 2 || !strings.Contains(stderr.String(), "--workers") {
		t.Errorf("got status %d and %q", status, &stderr)
	}
}

func TestStrain(t *testing.T) {
	idle := usage.Usage{CPU: time.Second, Wall: 10 * time.Second, Cores: 2}
	busy := usage.Usage{CPU: 18 * time.Second, Wall: 10 * time.Second, Cores: 2}
	for want, got := range map[string]string{
		"":                           strain(idle, time.Millisecond),
		"it used 90% of its 2 cores": strain(busy, 0),
		"it sent a write 2s late":    strain(idle, 2*time.Second),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAHookThatHangsIsEnded(t *testing.T) {
	if err := runHook(t.Context(), "sleep 600", 50*time.Millisecond); err == nil || !strings.Contains(err.Error(), "--recovery-timeout") {
		t.Errorf("got %v", err)
	}
}
