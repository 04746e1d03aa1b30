package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pairsToTry are the most pairs of ab's first call, and of each that resumes it while the drill's figure is unclear.
var pairsToTry = []int{6, 10, 16, 32}

// runner runs jobs through the prowgrid program.
type runner struct {
	prowgrid, out string
	sides         []*side
}

// side is a job with some flags added. Drills that ask for the same side share its runs.
type side struct {
	name   string
	args   []string
	folder string
	// tries counts the calls so far, and compared is what the last one said, if it was of ab.
	tries    int
	compared comparison
}

func newRunner(bin, out string) (*runner, error) {
	prowgrid, err := exec.LookPath(filepath.Join(bin, "prowgrid"))
	if err != nil {
		return nil, fmt.Errorf("%w; `make drills` builds it", err)
	}
	out = filepath.Join(out, time.Now().Format("20060102-150405"))
	return &runner{prowgrid: prowgrid, out: out}, os.MkdirAll(out, 0o755)
}

// side gives the arguments of `prowgrid run`, or of `prowgrid ab` with the job as it is on side A.
func (r *runner) side(d drill, role string, added flags) *side {
	args := []string{d.job}
	both := d.smaller
	if d.compared {
		for _, flag := range slices.Concat(added.cluster, added.tester) {
			args = append(args, "--b="+flag)
		}
		if d.leastChange > 0 {
			args = append(args, "--least-change="+strconv.Itoa(d.leastChange))
		}
	} else {
		both = flags{tester: slices.Concat(both.tester, added.tester), cluster: slices.Concat(both.cluster, added.cluster)}
	}
	if dir := os.Getenv(crioVariable); d.crio && dir != "" {
		args = append(args, "--deployer-flag=--runtime-bin-dir="+dir)
	}
	for _, flag := range both.cluster {
		args = append(args, "--deployer-flag="+flag)
	}
	args = slices.Concat(args, []string{"--"}, both.tester)
	for _, s := range r.sides {
		if slices.Equal(s.args, args) {
			return s
		}
	}
	name := d.name + "-" + role
	s := &side{name: name, args: args, folder: filepath.Join(r.out, name)}
	r.sides = append(r.sides, s)
	return s
}

// call gives what prowgrid printed. It exits 1 for a fault that was found, so only what it leaves tells whether it worked.
func (r *runner) call(ctx context.Context, s *side, args ...string) (stdout []byte, stderr string) {
	began := time.Now()
	cmd := exec.CommandContext(ctx, r.prowgrid, args...)
	// On an interrupt prowgrid takes its cluster down.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	var said strings.Builder
	cmd.Stderr = &said
	stdout, err := cmd.Output()
	s.tries++
	fmt.Fprintf(os.Stderr, "%s took %s\n", s.name, time.Since(began).Round(time.Second))
	return stdout, cmp.Or(strings.TrimSpace(said.String()), fmt.Sprint(err))
}

// run makes one more run of a side, on a new cluster.
func (r *runner) run(ctx context.Context, s *side) {
	_, said := r.call(ctx, s, slices.Concat([]string{"run", "--out=" + s.folder}, s.args)...)
	if _, err := s.lastResult(); err != nil {
		fmt.Fprintln(os.Stderr, said)
	}
}

// compare takes pairs of runs until ab can tell of the figure, or the pairs run out.
func (r *runner) compare(ctx context.Context, s *side, figure string) verdict {
	for s.tries == 0 || s.compared.isUnclear(figure) && s.tries < len(pairsToTry) {
		args := []string{"ab", "-o", "json", "--pairs=" + strconv.Itoa(pairsToTry[s.tries])}
		if s.tries == 0 {
			args = slices.Concat(args, []string{"--out=" + s.folder}, s.args)
		} else {
			args = append(args, "--resume="+filepath.Join(s.folder, "ab", "1"))
		}
		text, said := r.call(ctx, s, args...)
		s.compared = comparison{}
		if err := json.Unmarshal(text, &s.compared); err != nil {
			fmt.Fprintln(os.Stderr, said)
			return verdict{broken, "prowgrid ab gave no verdict"}
		}
	}
	return s.compared.judge(figure)
}
