package importer

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/schedule"
	"github.com/prowgrid/prowgrid/internal/document/tree"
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
	return job.FormatPeriod(period)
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

var (
	programName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	longFlag    = regexp.MustCompile(`(?s)^--([A-Za-z0-9][A-Za-z0-9._-]*)(=.*)?$`)
)

// kubetest2Of gives the block that stands for the first container's args, or nil if no block is sure to do the same.
func kubetest2Of(body *tree.Node) *tree.Node {
	containers := body.Get("spec", "containers").List()
	if len(containers) == 0 {
		return nil
	}
	args := containers[0].Get("args").Strings()
	// In a block, $(NAME) and $$ would arrive as written.
	isExpanded := func(arg string) bool { return strings.Contains(arg, "$(") || strings.Contains(arg, "$$") }
	if len(args) < 2 || args[0] != "kubetest2" || !programName.MatchString(args[1]) || slices.ContainsFunc(args, isExpanded) {
		return nil
	}
	deployerArgs := args[2:]
	var testerArgs []string
	if i := slices.Index(deployerArgs, "--"); i >= 0 {
		deployerArgs, testerArgs = deployerArgs[:i], deployerArgs[i+1:]
	}
	flags := flagsOf(deployerArgs)
	tester := flags.Get("test")
	if flags == nil || (tester != nil || len(testerArgs) > 0) && !programName.MatchString(tester.String()) {
		return nil
	}
	block := tree.NewMap(nowhere).With("deployer", text(args[1]))
	if others := flags.Without("test"); len(others.Entries) > 0 {
		block = block.With("flags", others)
	}
	if tester != nil {
		block = block.With("tester", tester)
	}
	switch testerFlags := flagsOf(testerArgs); {
	case len(testerArgs) == 0:
		return block
	case testerFlags == nil || tester.Text == "exec":
		return block.With("testerArgs", texts(testerArgs...))
	default:
		return block.With("testerFlags", testerFlags)
	}
}

// flagsOf reads --name=value, and --name alone as true. It returns nil at any other word, since only the program knows what that is.
func flagsOf(args []string) *tree.Node {
	if !all(args, longFlag.MatchString) {
		return nil
	}
	flags := tree.NewMap(nowhere)
	for _, same := range groupBy(mapSlice(args, longFlag.FindStringSubmatch), func(match []string) string { return match[1] }) {
		values := texts(mapSlice(same, func(match []string) string {
			if match[2] == "" {
				return "true"
			}
			return match[2][1:]
		})...)
		if len(values.Items) == 1 {
			values = values.Items[0]
		}
		flags = flags.With(same[0][1], values)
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
	layer := tree.NewMap(nowhere).With("job", o.withoutConverted(o.body))
	if o.every != "" {
		layer = layer.With("every", text(o.every))
	}
	if o.kubetest2 != nil {
		layer = layer.With("kubetest2", o.kubetest2)
	}
	return layer
}

// isConvertedTo is true if the generated job differs only as was asked: it has the same period, and the same flags.
func (o *original) isConvertedTo(generated *tree.Node) bool {
	samePeriod := o.every == "" || everyOf(generated) == o.every
	sameFlags := o.kubetest2 == nil || tree.Equal(kubetest2Of(generated), o.kubetest2)
	return samePeriod && sameFlags && tree.Equal(o.withoutConverted(o.Tree()), o.withoutConverted(generated))
}
