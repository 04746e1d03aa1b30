package artifacts

import (
	"context"
	"io"
	"os"
	"path"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// SuiteOfResult names the suite whose result file has this name, such as "artifacts/watch-load.json".
func SuiteOfResult(name string) (suite string, ok bool) {
	i := slices.IndexFunc(contract.Suites, func(suite string) bool { return contract.ResultFile(suite) == path.Base(name) })
	if i < 0 {
		return "", false
	}
	return contract.Suites[i], true
}

// ReadResult reads a tester's result from disk as a report does: unpacked if Prow gzipped it, and within the limit of size.
// Its errors leave out the file's name.
func ReadResult(file string) (*result.Result, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, source.Cause(err)
	}
	if info.Size() > maxResultSize {
		return nil, tooLarge(maxResultSize)
	}
	run, err := stream(context.Background(), disk{}, file, maxResultSize, parseResult)
	return run, source.Cause(err)
}

func parseResult(content io.Reader) (*result.Result, error) {
	data, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	return result.Parse(data)
}
