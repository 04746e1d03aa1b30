package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

// MetadataName is the file that Prow copies into finished.json. kubetest2's readers allow only strings in it.
const MetadataName = "metadata.json"

// WriteMetadata replaces dir's metadata.json, as a deployer must.
func WriteMetadata(dir string, keys map[string]string) error {
	return WriteJSON(filepath.Join(dir, MetadataName), keys)
}

// MergeMetadata adds keys to dir's metadata.json and keeps the others, as a tester must.
// A file that it cannot read is left as it is.
func MergeMetadata(dir string, keys map[string]string) error {
	path := filepath.Join(dir, MetadataName)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var old map[string]json.RawMessage
	if len(data) > 0 {
		if err := json.Unmarshal(data, &old); err != nil {
			return fmt.Errorf("%s is not a JSON object, so it was left as it is: %w", path, err)
		}
	}
	merged := map[string]json.RawMessage{}
	maps.Copy(merged, old)
	for key, value := range keys {
		merged[key], err = json.Marshal(value)
		if err != nil {
			return err
		}
	}
	return WriteJSON(path, merged)
}

// WriteJSON replaces the file at path, as WriteFile does.
func WriteJSON[T any](path string, content T) error {
	data, err := json.MarshalIndent(content, "", " ")
	if err != nil {
		return fmt.Errorf("encoding %s: %w", path, err)
	}
	return WriteFile(path, append(data, '\n'))
}
