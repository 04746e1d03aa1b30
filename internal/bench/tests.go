package main

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/onsi/ginkgo/v2/types"
)

// filtersByOS gives the grid of 400 jobs 36 different filters, each about as long as one of the stock grid's.
const filtersByOS = `axes:
  os:
    os000: {kubetest2: {testerFlags: {skip-regex: '\[Flaky\]|\[Slow\]|\[Benchmark\]|\[Feature:F1\]|\[Feature:F2\]|\[Feature:F3\]|\[Alpha\]'}}}
    os001: {kubetest2: {testerFlags: {skip-regex: '\[Flaky\]|\[Serial\].*\[Slow\]|\[Slow\].*\[Serial\]|\[Feature:(F4|F5|F6)\]'}}}
    os002: {kubetest2: {testerFlags: {label-filter: '!Alpha && Feature: isSubsetOf {F1, F2, Eviction, CPUManager, HugePages}'}}}
    os003: {kubetest2: {testerFlags: {skip-regex: '\[Flaky\]|\[Feature:F.+\]', label-filter: '!Disruptive'}}}
`

func (b *bench) tests() error {
	const jobs, few, many = 400, 8000, 80000
	dir := filepath.Join(b.scratch, "tests")
	generate := func() (usage, error) {
		if err := errors.Join(writeGrid(dir, jobs), os.WriteFile(filepath.Join(dir, "matrix/os.yaml"), []byte(filtersByOS), 0o644)); err != nil {
			return usage{}, err
		}
		return measure(exec.Command(b.program("prowgrid"), "-C", dir, "generate"))
	}
	works := []func() (usage, error){generate}
	lists := []struct {
		format string
		write  func(types.Report) ([]byte, error)
		tests  int
	}{
		{"Ginkgo's JSON", asJSON, few}, {"JUnit", asJUnit, few}, {"`--list-tests`", asListTests, few}, {"Ginkgo's JSON", asJSON, many},
	}
	for i, list := range lists {
		file := filepath.Join(b.scratch, fmt.Sprint("list", i))
		content, err := list.write(madeUpSuite(list.tests))
		if err = errors.Join(err, os.WriteFile(file, content, 0o644)); err != nil {
			return err
		}
		works = append(works, func() (usage, error) {
			return measure(exec.Command(b.program("prowgrid"), "-C", dir, "tests", "--from", file))
		})
	}
	taken, err := medians(5, works...)
	if err != nil {
		return err
	}
	for i, list := range lists[:3] {
		b.atMost("`tests`, 400 jobs and 8,000 tests as "+list.format+": time", taken[1+i].wall, "`generate`", taken[0].wall, 2)
	}
	b.atMost("`tests`, 80,000 tests as Ginkgo's JSON: time", taken[4].wall, "8,000 tests", taken[1].wall, 12)
	return nil
}

// madeUpSuite is a dry run's report of tests that are named, nested and labelled as Kubernetes' are.
func madeUpSuite(tests int) types.Report {
	r := rand.New(rand.NewPCG(1, 2))
	features := strings.Fields("Eviction CPUManager MemoryManager TopologyManager HugePages DevicePlugin F1 F2 F3 F4 F5 F6")
	report := types.Report{SuiteDescription: "E2eNode Suite", PreRunStats: types.PreRunStats{TotalSpecs: tests}}
	for i := range tests {
		var labels []string
		if r.IntN(2) == 0 {
			labels = append(labels, "Feature:"+features[r.IntN(len(features))])
		}
		for _, label := range []string{"Alpha", "Disruptive", "Flaky", "NodeConformance", "Serial", "Slow"} {
			if r.IntN(5) == 0 {
				labels = append(labels, label)
			}
		}
		text := fmt.Sprintf("should keep pod %d running when its container is restarted", i)
		for _, label := range labels {
			text += " [" + label + "]"
		}
		at := types.CodeLocation{FileName: fmt.Sprintf("k8s.io/kubernetes/test/e2e_node/part%d_test.go", i/50), LineNumber: 1 + i%900}
		report.SpecReports = append(report.SpecReports, types.SpecReport{
			ContainerHierarchyTexts:     []string{fmt.Sprintf("[sig-node] Kubelet part %d", i/50), "when the node is under pressure"},
			ContainerHierarchyLocations: []types.CodeLocation{at, at},
			ContainerHierarchyLabels:    [][]string{{"sig-node"}, {}},
			LeafNodeType:                types.NodeTypeIt,
			LeafNodeLocation:            at,
			LeafNodeLabels:              labels,
			LeafNodeText:                text,
			State:                       types.SpecStatePassed,
		})
	}
	return report
}

func asJSON(report types.Report) ([]byte, error) {
	return json.MarshalIndent([]types.Report{report}, "", "  ")
}

func asJUnit(report types.Report) ([]byte, error) {
	type testcase struct {
		Name      string `xml:"name,attr"`
		Classname string `xml:"classname,attr"`
		Status    string `xml:"status,attr"`
		Skipped   string `xml:"skipped"`
	}
	type testsuite struct {
		Name  string     `xml:"name,attr"`
		Cases []testcase `xml:"testcase"`
	}
	suite := testsuite{Name: report.SuiteDescription}
	for _, spec := range report.SpecReports {
		suite.Cases = append(suite.Cases, testcase{Name: "[It] " + spec.FullText(), Classname: suite.Name, Status: "skipped"})
	}
	return xml.MarshalIndent(suite, "", "    ")
}

func asListTests(report types.Report) ([]byte, error) {
	text := []byte("The following spec names can be used with 'ginkgo run --focus/skip':\n")
	for _, spec := range report.SpecReports {
		text = fmt.Appendf(text, "    %s: %s\n", spec.LeafNodeLocation, spec.FullText())
	}
	return append(text, '\n'), nil
}
