package artifacts

import "path/filepath"

// ClaimBuild makes the folder of a job's next run under root, for a caller that writes the run's records itself.
func ClaimBuild(root, job string) (string, error) {
	jobDir := filepath.Join(root, periodicsDir, job)
	id, err := claimBuild(jobDir)
	return filepath.Join(jobDir, id), err
}
