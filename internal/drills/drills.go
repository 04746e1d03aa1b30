package main

import "slices"

// A drill shows that a stock job is green when all is well, and red, by a named figure, with an incident's fault.
type drill struct {
	name string
	job  string
	// smaller comes after the job's own flags in every run, to keep the drill short.
	smaller flags
	// healthy and faulty come after that.
	healthy, faulty flags
	fault           string
	// onlyFlags marks a fault that is only a change of the job's flags, and not of what the job tests.
	onlyFlags bool
	figure    string
	// compared is true if the figure has no limit, so that only `prowgrid ab` can find the fault.
	compared bool
	// leastChange, in percent, replaces the default of 10. The fault must be larger, and like runs must rule out as much.
	leastChange int
	crio        bool
}

// flags are added to a job's own.
type flags struct{ tester, cluster []string }

func tester(added ...string) flags  { return flags{tester: added} }
func cluster(added ...string) flags { return flags{cluster: added} }

func densityJob(workload string) string {
	return "ci-node-density-" + workload + "-ubuntu2604-amd64-ec2-master"
}

func watchJob(scenario string) string {
	return "ci-node-watch-" + scenario + "-ubuntu2604-amd64-ec2-master"
}

// timedChange is what a dozen short pairs can rule out on a shared machine, whose speed moves by 15% from run to run.
const timedChange = 30

// freshReadings has the kubelet read its cgroups every second, so that a short hold is enough.
var freshReadings = []string{"--kubelet-flag=housekeeping-interval=1s"}

// loseWrites stops etcd as a bad restore would: it comes back with its data of some seconds before.
const loseWrites = `set -e; data=$(dirname "$KUBECONFIG")/etcd; test -d "$data/member"
sh -c "$PROWGRID_ETCD_STOP"; cp -a "$data" "$data.old"; sh -c "$PROWGRID_ETCD_START"
until kubectl get --raw /api/v1/namespaces/default >/dev/null; do sleep 0.2; done; sleep 2
sh -c "$PROWGRID_ETCD_STOP"; rm -r "$data"; mv "$data.old" "$data"`

func linksDrills(runtime, job string) []drill {
	links := drill{
		job:       job,
		smaller:   flags{tester: []string{"--pods-per-node=4", "--hold=20s"}, cluster: freshReadings},
		faulty:    tester("--namespaces=1"),
		onlyFlags: true,
		figure:    "pod_cpu_millicores",
		crio:      runtime == "crio",
	}
	spread, off := links, links
	spread.name = "one-namespace-" + runtime
	spread.fault = "one namespace against four"
	off.name = "service-links-" + runtime
	off.fault = "links on against off, in one namespace"
	off.healthy = tester("--namespaces=1", "--service-links=false")
	return []drill{spread, off}
}

var (
	smallList = tester("--namespace=default", "--objects=600", "--object-size=128", "--page-size=60",
		"--watchers=20", "--rate=5", "--list-rate=3", "--duration=3s")
	smallOutage = tester("--namespace=default", "--watchers=20", "--objects=20", "--rate=25", "--duration=9s", "--outage-duration=5s")
)

var otherDrills = []drill{
	{
		name:    "configmap-reads",
		job:     densityJob("configmap"),
		smaller: flags{tester: []string{"--namespace=default", "--pods-per-node=4", "--hold=5s"}, cluster: freshReadings},
		faulty:  cluster("--kubernetes-version=1.25.3"),
		fault:   "Kubernetes 1.25",
		figure:  "configmap_gets",
	},
	{
		name:    "woken-controller",
		job:     watchJob("client"),
		smaller: tester("--objects=10", "--unrelated-objects=20", "--unrelated-rate=10", "--duration=2s"),
		faulty:  tester("--client-command=kubetest2-tester-watch-load controller --all-namespaces"),
		fault:   "its informer made cluster-wide",
		figure:  "client_events_unrelated",
	},
	{
		name:      "early-retry",
		job:       watchJob("outage"),
		smaller:   smallOutage,
		faulty:    tester("--retry-early"),
		fault:     "a client that retries early",
		onlyFlags: true,
		figure:    "retries_too_early",
	},
	{
		name:    "lost-write",
		job:     watchJob("outage"),
		smaller: smallOutage,
		faulty: tester("--etcd-stop-command="+loseWrites,
			`--etcd-start-command=sh -c "$PROWGRID_ETCD_START"`,
			// The server's cache keeps what etcd lost, so the clean-up cannot end.
			"--drain=1s", "--cleanup-timeout=1s"),
		fault:  "etcd comes back with older data",
		figure: "writes_lost",
	},
	{
		name:    "packing",
		job:     densityJob("burst"),
		smaller: tester("--namespace=default"),
		faulty: cluster("--scheduler-setting=profiles=[{schedulerName: default-scheduler, " +
			"pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]"),
		fault:  "MostAllocated, with balanced allocation left on",
		figure: "nodes_used",
	},
	{
		name:        "watch-by-label",
		job:         watchJob("by-name"),
		smaller:     tester("--namespace=default", "--rate=100", "--duration=3s"),
		faulty:      tester("--scenario=by-label"),
		fault:       "the client selects by label",
		onlyFlags:   true,
		figure:      "apiserver_cpu_seconds",
		compared:    true,
		leastChange: timedChange,
	},
	{
		name:    "list-latency",
		job:     watchJob("list"),
		smaller: smallList,
		faulty:  cluster("--watch-cache=false"),
		fault:   "the watch cache off",
		// Without the cache each page is a call to etcd, so paged lists show it best.
		figure:      "list_paged_p50_ms",
		compared:    true,
		leastChange: timedChange,
	},
	{
		name:      "list-memory",
		job:       watchJob("list"),
		smaller:   smallList,
		faulty:    tester("--object-size=25600", "--list-rate=0.5"),
		fault:     "objects 200 times as large",
		onlyFlags: true,
		figure:    "apiserver_memory_mib",
		compared:  true,
	},
}

var allDrills = slices.Concat(
	linksDrills("containerd", densityJob("links-4ns")),
	linksDrills("crio", "ci-node-density-links-4ns-ubuntu2604-crio-amd64-ec2-master"),
	otherDrills,
)
