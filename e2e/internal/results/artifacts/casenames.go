package artifacts

import (
	"cmp"
	"fmt"
	"slices"
)

// nameCases gives each case one name in all the jobs: its own, with its class or suite added if another case has the same.
func nameCases(jobs []Job) {
	namesakes := map[string][]CaseID{}
	seen := map[CaseID]bool{}
	for _, job := range jobs {
		for _, id := range job.caseIDs {
			if !seen[id] {
				seen[id] = true
				namesakes[id.Name] = append(namesakes[id.Name], id)
			}
		}
	}
	names := map[CaseID]string{}
	hashOf := map[string]uint32{}
	for _, ids := range namesakes {
		for i, name := range tellApart(ids) {
			names[ids[i]] = name
			hashOf[name] = ids[i].Hash()
		}
	}
	for i, job := range jobs {
		jobs[i].CaseNames = map[uint32]string{}
		for hash, id := range job.caseIDs {
			jobs[i].CaseNames[hash] = names[id]
		}
		for at := range job.Runs {
			job.Runs[at].hashOf = hashOf
			job.Runs[at].rename(jobs[i].CaseNames)
		}
	}
}

// tellApart names cases that share a name.
func tellApart(ids []CaseID) []string {
	inClass := map[string]int{}
	for _, id := range ids {
		inClass[id.Class]++
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		switch {
		case len(ids) == 1, id.Class+id.Suite == "":
			names[i] = id.Name
		case inClass[id.Class] == 1 && id.Class != "":
			names[i] = fmt.Sprintf("%s (%s)", id.Name, id.Class)
		case len(inClass) == 1 || id.Class == "":
			names[i] = fmt.Sprintf("%s (suite %s)", id.Name, cmp.Or(id.Suite, "with no name"))
		default:
			names[i] = fmt.Sprintf("%s (%s, suite %s)", id.Name, id.Class, cmp.Or(id.Suite, "with no name"))
		}
	}
	return names
}

func (r *ProwRun) rename(names map[uint32]string) {
	for i, hash := range r.FailedHashes {
		r.FailedNames[i] = cmp.Or(names[hash], r.FailedNames[i])
	}
	for _, failures := range [][]Failure{r.Failures, r.Flakes} {
		for i, failure := range failures {
			failures[i].Name = cmp.Or(names[failure.Hash], failure.Name)
		}
	}
}

// casesOf keeps those of the known cases that the runs have.
func casesOf(runs []ProwRun, known map[uint32]CaseID) map[uint32]CaseID {
	ids := map[uint32]CaseID{}
	for _, run := range runs {
		hashes := slices.Concat(run.PassedHashes, run.FailedHashes)
		for _, skip := range run.Skips {
			hashes = append(hashes, skip.Hash)
		}
		for _, hash := range hashes {
			if _, has := ids[hash]; !has {
				ids[hash] = known[hash].shared()
			}
		}
	}
	return ids
}
