package overlap

import (
	"crypto/sha256"
	"fmt"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

type fileContent struct {
	bytes []byte
	err   error
}

// readFile reads a file of a job's pod from the user's checkout, which is taken to be of the default branch.
func (r *reader) readFile(c job.Checkout, name string) ([]byte, error) {
	cloned, rest := c.Locate(name)
	switch branch := cloned.Branch.String(); {
	case cloned.Repo == "":
		return nil, fmt.Errorf("%s is in no repository that the job clones", rest)
	case r.repos[cloned.Repo] == "":
		return nil, fmt.Errorf("it is named in %s; pass --repo %s=DIR", rest, cloned.Repo)
	case branch != "" && branch != "master" && branch != "main":
		return nil, fmt.Errorf("it is named in %s on the branch %s, and --repo gives only the default branch", rest, branch)
	}
	key := cloned.Repo + "/" + rest
	content, known := r.files[key]
	if !known {
		content.bytes, content.err = source.Files{Dir: r.repos[cloned.Repo]}.Read(rest)
		if content.err != nil {
			content.err = fmt.Errorf("cannot read %s of %s: %w", rest, cloned.Repo, content.err)
		}
		r.files[key] = content
	}
	return content.bytes, content.err
}

// bootFile identifies a file by its content if that can be read, since copies abound, and else by where it is.
func (r *reader) bootFile(c job.Checkout, name string) setting {
	cloned, rest := c.Locate(name)
	file := setting{shown: rest, identity: cloned.Repo + "@" + cloned.Branch.String() + ":" + rest, ofMachine: true}
	if content, err := r.readFile(c, name); err == nil {
		file.identity = fmt.Sprintf("%x", sha256.Sum256(content))
	} else if cloned.Branch != nil {
		file.shown = file.identity
	}
	return file
}
