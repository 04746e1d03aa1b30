package artifacts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

const (
	maxFlags = 200
	// otherWords stands as a flag's name for those words of a call that are no flags.
	otherWords = "(other words)"
)

// A Flag is one use of a flag in a job's command, with its secrets hidden.
type Flag struct {
	// Role is empty if the pod calls no kubetest2.
	Role        kubetest2.Role
	Name, Value string
	// Inexact says that Value is not what the program got: a shell filled it in, or part of it is hidden or cut.
	Inexact bool `json:",omitempty"`
}

// addPod records what the job's pod was told to do.
func (r *ProwRun) addPod(job prowapi.ProwJob) {
	if job.Spec.PodSpec == nil {
		return
	}
	r.Pod = map[string]string{"cluster": shorten(job.Spec.Cluster, maxName)}
	for _, c := range job.Spec.PodSpec.Containers {
		r.addCommand(slices.Concat(c.Command, c.Args))
		r.addContainer(c)
	}
	r.Flags = map[string]string{}
	for _, flag := range r.Command {
		Pins(r.Flags).add(dashed(flag.Name), flag.Value)
	}
	hash := fnv.New32a()
	_ = json.NewEncoder(hash).Encode(job.Spec.PodSpec) // It was decoded from JSON, and a hash takes any bytes.
	r.PodHash = hash.Sum32()
}

func dashed(name string) string {
	if strings.HasPrefix(name, "-") || name == otherWords {
		return name
	}
	return "--" + name
}

func (r *ProwRun) addCommand(argv []string) {
	commands := kubetest2.Find(argv, nil)
	for _, command := range commands {
		r.Deployer = shorten(command.Deployer.Name.Text, maxName)
		r.Tester = shorten(command.Tester.Name.Text, maxName)
		r.addFlags(kubetest2.Deployer, command.Deployer)
		r.addFlags(kubetest2.Tester, command.Tester)
		r.TestTimeout = timeoutOf(command.Tester)
	}
	if len(commands) > 0 {
		return
	}
	for _, step := range kubetest2.Steps(argv) {
		var call kubetest2.Call
		call.ReadArgs(kubetest2.Tester, step, nil)
		r.addFlags("", call)
	}
}

func (r *ProwRun) addFlags(role kubetest2.Role, call kubetest2.Call) {
	flags := slices.Clone(call.Flags)
	var words []string
	for _, word := range call.Rest {
		words = append(words, word.Text)
	}
	for _, word := range call.Stray {
		words = append(words, word.Text)
	}
	if role != "" && len(words) > 0 {
		flags = append(flags, kubetest2.Flag{Name: otherWords, Value: kubetest2.Word{Text: strings.Join(words, " "), Dynamic: true}})
	}
	for _, flag := range flags[:min(len(flags), maxFlags-len(r.Command))] {
		value := identifying(withoutSecrets(flag.Name, flag.Value.Text))
		inexact := flag.Value.Dynamic || value != flag.Value.Text
		r.Command = append(r.Command, Flag{Role: role, Name: identifying(flag.Name), Value: value, Inexact: inexact})
	}
}

// withoutSecrets gives the filter the name too, since that may be all that marks a value as secret.
func withoutSecrets(name, value string) string {
	_, shown, _ := strings.Cut(result.WithoutSecrets(name+"="+value), "=")
	return shown
}

// addContainer leaves out the variables that come from secrets, which have no value here.
func (r *ProwRun) addContainer(c corev1.Container) {
	pod := Pins(r.Pod)
	pod.add("image", c.Image)
	for _, variable := range c.Env[:min(len(c.Env), maxFlags)] {
		pod.add("variable "+variable.Name, shownValue(variable))
	}
	for name, amount := range c.Resources.Requests {
		pod.add(fmt.Sprint(name, " request"), amount.String())
	}
	for name, amount := range c.Resources.Limits {
		pod.add(fmt.Sprint(name, " limit"), amount.String())
	}
}

// shownValue also hides the value if any word of the name would, as in TOKEN_FOR_CI.
func shownValue(variable corev1.EnvVar) string {
	value := withoutSecrets(variable.Name, variable.Value)
	for word := range strings.SplitSeq(variable.Name, "_") {
		if shown := withoutSecrets(word, "value"); shown != "value" {
			return shown
		}
	}
	return value
}

// timeoutOf gives the least of the tester's own limit and the one that it passes on to ginkgo, or 0.
func timeoutOf(tester kubetest2.Call) time.Duration {
	var passedOn kubetest2.Call
	for _, name := range []string{"test-args", "ginkgo-args"} {
		if flag := tester.Flag(name); flag != nil {
			passedOn.ReadArgs(kubetest2.Tester, kubetest2.Words(strings.Fields(flag.Value.Text)...), nil)
		}
	}
	var least time.Duration
	ginkgos := cmp.Or(passedOn.Flag("ginkgo.timeout"), passedOn.Flag("-ginkgo.timeout"), passedOn.Flag("timeout"))
	for _, flag := range []*kubetest2.Flag{tester.Flag("timeout"), ginkgos} {
		if flag == nil {
			continue
		}
		if limit, err := time.ParseDuration(flag.Value.Text); err == nil && limit > 0 {
			least = min(cmp.Or(least, limit), limit)
		}
	}
	return least
}
