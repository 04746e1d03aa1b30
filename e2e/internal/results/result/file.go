package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/version"
)

// Version is the newest format of <tester>.json that this build reads, and the one it writes.
// Adding a key does not change it; removing one or changing its meaning does.
const Version = 1

// EndCase is the case that fails until the run has ended, so that a killed run cannot look green.
const EndCase = "Run ended"

// ErrNotResult marks JSON that some other program wrote.
var ErrNotResult = errors.New(`not a prowgrid result: it needs "version" and "tester"`)

// NewerError is a result from a later release.
type NewerError struct {
	Version   int
	WrittenBy string
}

func (e *NewerError) Error() string {
	return fmt.Sprintf(
		"result format %d, written by prowgrid %s, is newer than format %d, which this prowgrid (%s) reads; upgrade prowgrid",
		e.Version, e.WrittenBy, Version, version.String())
}

// New starts a run, in which EndCase fails.
func New(tester string, parameters map[string]string) *Result {
	return &Result{
		Version:       Version,
		Tester:        tester,
		TesterVersion: version.String(),
		Started:       time.Now().UTC(),
		Parameters:    parameters,
		Figures:       []Figure{},
		Cases:         []Case{{Name: EndCase, Failure: "the run has not ended: it is still going, or the tester was killed"}},
	}
}

// End settles the run. err is why it broke off, or nil if it did all its work, whatever the checks found.
func (r *Result) End(err error) {
	r.Check(EndCase, err)
	r.Finished = err == nil
	r.Passed = len(r.Failures()) == 0
}

// Write replaces the run's JUnit and JSON in dir.
func (r *Result) Write(dir string) error {
	r.conceal()
	suite := Suite{Name: r.Tester, Seconds: r.Seconds, Cases: r.Cases, Figures: r.Figures}
	return errors.Join(
		WriteJUnit(filepath.Join(dir, contract.JUnitFile(r.Tester)), suite),
		WriteJSON(filepath.Join(dir, contract.ResultFile(r.Tester)), r),
	)
}

// Read opens a <tester>.json. Its errors name the file.
func Read(path string) (*Result, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	run, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return run, nil
}

// Parse decodes a <tester>.json. It fails with ErrNotResult, a *NewerError or what is wrong with the JSON.
func Parse(data []byte) (*Result, error) {
	// A newer format may reshape any other key, so these are read first and alone.
	var header struct {
		Version       int    `json:"version"`
		Tester        string `json:"tester"`
		TesterVersion string `json:"testerVersion"`
	}
	var syntax *json.SyntaxError
	switch err := json.Unmarshal(data, &header); {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("cut short or damaged: %w", err)
	case header.Version < 1 || header.Tester == "":
		return nil, ErrNotResult
	case header.Version > Version:
		return nil, &NewerError{Version: header.Version, WrittenBy: header.TesterVersion}
	}
	var run Result
	if err := json.Unmarshal(data, &run); err != nil {
		return nil, fmt.Errorf("damaged: %w", err)
	}
	run.conceal()
	return &run, nil
}

// WriteFile replaces path in one step, so that a reader or a kill sees the old content or the new.
func WriteFile(path string, data []byte) error {
	// The leading dot keeps a stray temporary file from matching junit*.xml.
	tmp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	_, err = tmp.Write(data)
	err = errors.Join(err, tmp.Chmod(0o644), tmp.Close())
	if err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Join(err, os.Remove(tmp.Name())))
	}
	return nil
}
