package importer

import (
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/schedule"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const week = 7 * 24 * time.Hour

// everyOf gives a periodic's period, or "" if it has no steady one, as when it runs on weekdays only.
func everyOf(body *tree.Node) string {
	period, err := time.ParseDuration(body.Get("interval").String())
	if err != nil {
		period = periodOfCron(body.Get("cron").String())
	}
	switch {
	case period < time.Minute || period%time.Minute != 0 || body.Get("minimum_interval") != nil:
		return ""
	case period == week:
		return "7d"
	}
	return english.Duration(period)
}

func periodOfCron(line string) time.Duration {
	starts, ok := schedule.Starts(line)
	if !ok || len(starts) == 0 {
		return 0
	}
	period := week / time.Duration(len(starts))
	for i, start := range starts {
		if time.Duration(start-starts[0])*time.Minute != time.Duration(i)*period {
			return 0
		}
	}
	return period
}

// kubetest2Of gives the block that stands for the first container's args, or nil if no block is sure to do the same.
func kubetest2Of(body *tree.Node) *tree.Node {
	containers := body.Get("spec", "containers").List()
	if len(containers) == 0 {
		return nil
	}
	args := containers[0].Get("args").Strings()
	// Only the program knows whether a word is the value of the flag before it, so none is taken for one.
	takesNoValue := func(kubetest2.Role, string, string) kubetest2.FlagKind { return kubetest2.Boolean }
	command, ok := kubetest2.Read(kubetest2.Words(args...), takesNoValue)
	// In a block, $(NAME) and $$ would arrive as written.
	isExpanded := func(arg string) bool { return strings.Contains(arg, "$(") || strings.Contains(arg, "$$") }
	if !ok || args[0] != kubetest2.Program || slices.ContainsFunc(args, isExpanded) {
		return nil
	}
	flags, testerFlags := flagsOf(command.Deployer), flagsOf(command.Tester)
	tester := flags.Get("test")
	testerArgs := args[slices.Index(append(args, "--"), "--"):]
	if flags == nil || !kubetest2.IsName(args[1]) || (tester != nil || len(testerArgs) > 1) && !kubetest2.IsName(tester.String()) {
		return nil
	}
	block := tree.NewMap(nowhere).With("deployer", text(args[1]))
	if others := flags.Without("test"); len(others.Entries) > 0 {
		block = block.With("flags", others)
	}
	if tester != nil {
		block = block.With("tester", tester)
	}
	switch {
	case len(testerArgs) < 2:
		return block
	case testerFlags == nil || tester.Text == "exec":
		return block.With("testerArgs", texts(testerArgs[1:]...))
	}
	return block.With("testerFlags", testerFlags)
}

// flagsOf is nil if the call has anything but flags.
func flagsOf(call kubetest2.Call) *tree.Node {
	if len(call.Stray) > 0 || !lists.All(call.Flags, func(f kubetest2.Flag) bool { return kubetest2.IsName(f.Name) }) {
		return nil
	}
	flags := tree.NewMap(nowhere)
	for _, same := range lists.GroupBy(call.Flags, func(f kubetest2.Flag) string { return f.Name }) {
		flags = flags.With(same[0].Name, oneOrMore(lists.Map(same, func(f kubetest2.Flag) *tree.Node { return text(f.Value.Text) })))
	}
	return flags
}

// withoutConverted drops from a job the fields that every and the kubetest2 block stand for in this one.
func (o *original) withoutConverted(body *tree.Node) *tree.Node {
	if o.every != "" {
		body = body.Without("cron").Without("interval")
	}
	containers := slices.Clone(body.Get("spec", "containers").List())
	if o.kubetest2 != nil && len(containers) > 0 {
		containers[0] = containers[0].Without("args")
		body = body.With("spec", body.Get("spec").With("containers", tree.NewList(nowhere, containers...)))
	}
	return body
}

// asLayer is the job as a spec would hold it, with nothing shared.
func (o *original) asLayer() *tree.Node {
	body := o.withoutConverted(o.body)
	layer := tree.NewMap(nowhere).With("job", body)
	if names := strings.Split(body.Get("annotations", job.DashboardsAnnotation).String(), ", "); arePlainDashboards(names) {
		body = body.With("annotations", body.Get("annotations").Without(job.DashboardsAnnotation))
		if len(body.Get("annotations").Entries) == 0 {
			body = body.Without("annotations")
		}
		layer = layer.With("job", body).With(dashboardsPath, texts(names...))
	}
	if o.every != "" {
		layer = layer.With("every", text(o.every))
	}
	if o.kubetest2 != nil {
		layer = layer.With("kubetest2", o.kubetest2)
	}
	return layer
}

// arePlainDashboards is true if the generator would join the names in just the way that they were.
func arePlainDashboards(names []string) bool {
	isPlain := func(name string) bool {
		return name != "" && !strings.ContainsAny(name, ",{") && name == strings.TrimSpace(name)
	}
	return lists.All(names, isPlain) && len(distinct(names, itself)) == len(names)
}

// isConvertedTo is true if the generated job differs only as was asked: it has the same period, and the same flags.
func (o *original) isConvertedTo(generated *tree.Node) bool {
	samePeriod := o.every == "" || everyOf(generated) == o.every
	sameFlags := o.kubetest2 == nil || tree.Equal(kubetest2Of(generated), o.kubetest2)
	return samePeriod && sameFlags && tree.Equal(o.withoutConverted(o.Tree()), o.withoutConverted(generated))
}
