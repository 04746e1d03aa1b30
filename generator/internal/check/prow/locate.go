package prow

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// A clue ties a message of Prow's to the field that it is about. Prow's errors have no types, so only their words can tell.
// A message that no clue fits is still reported, at the job.
type clue struct {
	message *regexp.Regexp
	// field matches the paths of candidates. If message captures a word, the candidate's key or value must be that word.
	field *regexp.Regexp
	hint  string
}

func newClue(message, field, hint string) clue {
	return clue{regexp.MustCompile(message), regexp.MustCompile(field), hint}
}

var clues = []clue{
	newClue(`cannot unmarshal number (\S+)`, `.`, "write a number that the field can hold"),
	newClue(`container does not have name`, `^spec\.containers\[\d+\]\.name$`,
		"containers merge by name: to add to the unnamed one, leave name out"),
	newClue(`name: must match`, `^name$`, "use letters, digits and dashes; slug makes any value fit"),
	newClue(`env var duplicated in pod spec: (\S+)`, `\.env\[\d+\]\.name$`, "a preset sets it too: remove it here"),
	newClue(`env (\S+) is reserved`, `\.env\[\d+\]\.name$`, "Prow sets it: use another name"),
	newClue(`env var named "(.*?)"`, `\.env\[\d+\]\.name$`, "set it once"),
	newClue(`volume mount duplicated in pod spec: (\S+)`, `\.volumeMounts\[`, "a preset mounts it too: remove it here"),
	newClue(`volume duplicated in pod spec: (\S+)`, `^spec\.volumes\[`, "a preset defines it too: remove it here"),
	newClue(`volumeMount named "(.*?)"`, `\.volumeMounts\[`, "add a volume of that name to spec.volumes"),
	newClue(`(?:volumeMount name|mount) (\S+) (?:is reserved|at)`, `\.volumeMounts\[`, "use another name and path"),
	newClue(`volume (?:named )?"?([^\s"]+)"? is`, `^spec\.volumes\[`, "use another name"),
	newClue(`toleration`, `^spec\.tolerations`, "a preset sets it too: remove it here"),
	newClue(`init containers`, `^spec\.initContainers`, "move the work into kubetest2.setup"),
	newClue(`container name(?:d)? "?([^\s"]+)"? is`, `^spec\.containers\[\d+\]\.name$`, "use another name"),
	newClue(`must specify command`, `^spec\.containers`, "add command, or a kubetest2 block"),
	newClue(`container`, `^spec\.containers`, "a job runs one container, or several named ones with decorate: true"),
	newClue(`require a spec`, `^spec`, "add job.spec.containers, or use a template that does"),
	newClue(`label (\S+?):? `, `^labels\.`, "a label's key and value are short names of letters, digits and dashes"),
	newClue(`annotation key "(.*?)"`, `^annotations\.`, "a key is a name of letters, digits and dashes, with at most one slash"),
	newClue(`job queue`, `^job_queue_name$`, "add it to plank.job_queue_capacities in Prow's configuration"),
	newClue(`max_concurrency`, `^max_concurrency$`, "write 0 for no limit"),
	newClue(`^cron, interval`, `^(cron|interval|minimum_interval)$`, "keep one, and set the others to null"),
	newClue(`invalid cron`, `^cron$`, "write five fields, or use every"),
	newClue(`Retry`, `^retry`, "give retry.interval a unit, such as 10m"),
	newClue(`parse duration`, `^(minimum_)?interval$`, "write a unit, such as 4h; Prow has none for days"),
	newClue(`skip_if_only_changed`, `^skip_if_only_changed$`, "keep one way to start the job, with a regular expression in Go's syntax"),
	newClue(`run_if_changed`, `^run_if_changed$`, "keep one way to start the job, with a regular expression in Go's syntax"),
	newClue(`(?i)trigger`, `^(trigger|rerun_command)$`, "set both trigger and rerun_command so that they match, or neither"),
	newClue(`branch regex`, `^(skip_)?branches`, "write a regular expression in Go's syntax"),
	newClue(`clone_uri|scheme must be`, `clone_uri$`, ""),
	newClue(`namespace`, `^namespace$`, "remove it: Prow chooses the namespace"),
	newClue(`agent`, `^agent$`, ""),
	newClue(`decoration`, `^decoration_config`, ""),
	newClue(`(?i)auth`, `^rerun_auth_config`, ""),
}

// locate turns Prow's refusal of one job, loaded from file, into problems at the fields that it names.
func locate(j *job.Job, refusal error, file string) []diag.Problem {
	name := regexp.QuoteMeta(j.Name)
	// The name is cut out so that one fault in many jobs reads the same.
	naming := regexp.MustCompile(strings.Join([]string{
		`^invalid \w+ job ` + name + `: `,
		`^(for )?job ` + name + `,? `,
		`,? (for|in|wasnt the case for) (job |periodic )?"?` + name + `"?`,
		` ` + regexp.QuoteMeta(file),
	}, "|"))
	var problems []diag.Problem
	for _, cause := range causes(refusal) {
		message, _, _ := strings.Cut(naming.ReplaceAllString(cause.Error(), ""), "\n")
		problem := diag.Error(j.Pos(), diag.CheckProw, "Prow refuses the job: %s", message)
		if i := slices.IndexFunc(clues, func(c clue) bool { return c.message.MatchString(message) }); i >= 0 {
			leaf := clues[i].find(j.Body, message)
			problem.Pos = leaf.PosOr(j.Pos())
			problem.Hint = clues[i].hint
			problem = leaf.Cite(problem)
		}
		problems = append(problems, problem)
	}
	return problems
}

func causes(err error) []error {
	aggregate, ok := errors.AsType[utilerrors.Aggregate](err)
	if !ok {
		return []error{err}
	}
	var all []error
	for _, part := range aggregate.Errors() {
		all = append(all, causes(part)...)
	}
	return all
}

// find returns the last field that fits, since of two that clash the later is the likelier slip.
func (c clue) find(body *tree.Node, message string) (found *tree.Node) {
	words := c.message.FindStringSubmatch(message)[1:]
	body.Leaves("", func(path string, leaf *tree.Node) {
		if c.field.MatchString(path) && (len(words) == 0 || leaf.Text == words[0] || strings.HasSuffix(path, "."+words[0])) {
			found = leaf
		}
	})
	return found
}
