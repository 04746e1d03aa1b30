package prow

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	gitignore "github.com/denormal/go-gitignore"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/prow/pkg/config"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Loaded is a job or a preset as Prow's loader holds it, before defaults and presets apply.
type Loaded struct{ value reflect.Value }

// LoadedJob is a job without its prowgrid/ annotations.
type LoadedJob struct {
	Loaded
	Kind       spec.Kind
	Repo, Name string
	// Grid is the grid that generated the job, if one did.
	Grid string
	// OwnAnnotations are those that were taken out.
	OwnAnnotations map[string]string
}

// ReadJobFile reads a job file the way Prow's components do, which is to pass over keys that they do not know.
func ReadJobFile(content []byte) (jobs []LoadedJob, presets []Loaded, err error) {
	var file config.JobConfig
	if err := yaml.Unmarshal(content, &file); err != nil {
		return nil, nil, err
	}
	add := func(kind spec.Kind, repo string, base *config.JobBase, whole reflect.Value) {
		own := maps.Clone(base.Annotations)
		maps.DeleteFunc(own, func(key, _ string) bool { return !job.IsOwnAnnotation(key) })
		maps.DeleteFunc(base.Annotations, func(key, _ string) bool { return job.IsOwnAnnotation(key) })
		jobs = append(jobs, LoadedJob{Loaded{whole.Elem()}, kind, repo, base.Name, own[job.AnnotationPrefix+spec.GridKey], own})
		if len(base.Annotations) == 0 {
			base.Annotations = nil
		}
	}
	for i := range file.Periodics {
		add(spec.KindPeriodic, "", &file.Periodics[i].JobBase, reflect.ValueOf(&file.Periodics[i]))
	}
	for _, repo := range slices.Sorted(maps.Keys(file.PresubmitsStatic)) {
		for i, list := 0, file.PresubmitsStatic[repo]; i < len(list); i++ {
			add(spec.KindPresubmit, repo, &list[i].JobBase, reflect.ValueOf(&list[i]))
		}
	}
	for _, repo := range slices.Sorted(maps.Keys(file.PostsubmitsStatic)) {
		for i, list := 0, file.PostsubmitsStatic[repo]; i < len(list); i++ {
			add(spec.KindPostsubmit, repo, &list[i].JobBase, reflect.ValueOf(&list[i]))
		}
	}
	for i := range file.Presets {
		presets = append(presets, Loaded{reflect.ValueOf(&file.Presets[i]).Elem()})
	}
	return jobs, presets, nil
}

var everyField = cmp.Exporter(func(reflect.Type) bool { return true })

// Equal compares Prow's own structs. An empty list is not an absent one: job_states_to_report: [] silences a job.
func (l Loaded) Equal(other Loaded) bool {
	a, b := l.value.Interface(), other.value.Interface()
	// The second is slow, but knows that 4 and 4000m are one quantity.
	return reflect.DeepEqual(a, b) || cmp.Equal(a, b, everyField)
}

// Tree gives the fields that are set, in the order of Prow's types. Only text is Quoted: a duration or a quantity is not.
func (l Loaded) Tree() *tree.Node { return treeOf(l.value) }

// treeOf is not encoding/json, which would drop an empty list and write out a struct that was never set.
func treeOf(v reflect.Value) *tree.Node {
	var none diag.Pos
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return &tree.Node{}
		}
		v = v.Elem()
	}
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		v = copied
	}
	_, custom := v.Addr().Interface().(json.Marshaler)
	switch kind := v.Kind(); {
	case custom, kind == reflect.Interface, kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return treeOfJSON(v.Addr())
	case kind == reflect.Struct:
		n := tree.NewMap(none)
		for _, field := range fieldsOf(v.Type()) {
			if value, err := v.FieldByIndexErr(field.index); err == nil && !value.IsZero() {
				n.Entries = append(n.Entries, tree.Entry{Key: field.key, Value: treeOf(value)})
			}
		}
		return n
	case kind == reflect.Map:
		n := tree.NewMap(none)
		for key, value := range v.Seq2() {
			n.Entries = append(n.Entries, tree.Entry{Key: key.String(), Value: treeOf(value)})
		}
		slices.SortFunc(n.Entries, func(a, b tree.Entry) int { return strings.Compare(a.Key, b.Key) })
		return n
	case kind == reflect.Slice:
		n := tree.NewList(none)
		for _, item := range v.Seq2() {
			n.Items = append(n.Items, treeOf(item))
		}
		return n
	case kind == reflect.String:
		return &tree.Node{Kind: tree.Scalar, Text: v.String(), Quoted: true}
	}
	return &tree.Node{Kind: tree.Scalar, Text: fmt.Sprint(v.Interface()), Bare: true}
}

// treeOfJSON gives null for a value that cannot be written, which no round trip then matches.
func treeOfJSON(pointer reflect.Value) *tree.Node {
	content, _ := json.Marshal(pointer.Interface())
	var text string
	if json.Unmarshal(content, &text) == nil {
		return tree.NewText(text, diag.Pos{})
	}
	n := tree.Parse("", content, &diag.List{})
	if n == nil || len(content) == 0 {
		return &tree.Node{}
	}
	n.Leaves("", func(_ string, leaf *tree.Node) { leaf.Bare = leaf.Kind == tree.Scalar && !leaf.Quoted })
	return n
}

type structField struct {
	key   string
	index []int
}

var structFields sync.Map

func fieldsOf(t reflect.Type) []structField {
	if known, ok := structFields.Load(t); ok {
		return known.([]structField)
	}
	var fields []structField
	for key, field := range shape.Fields(t) {
		fields = append(fields, structField{key, field.Index})
	}
	slices.SortFunc(fields, func(a, b structField) int { return slices.Compare(a.index, b.index) })
	structFields.Store(t, fields)
	return fields
}

// JobFiles lists the files that Prow's loader reads under a folder, in its order.
func JobFiles(dir string) ([]string, error) {
	var files []string
	ignore, err := gitignore.NewRepositoryWithFile(dir, config.ProwIgnoreFileName)
	if err != nil {
		return nil, err
	}
	// With the separator, the walk enters a folder that is a symbolic link.
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Clean(path) == filepath.Clean(dir) {
			return err
		}
		switch ext, ofVolume := filepath.Ext(path), strings.HasPrefix(entry.Name(), ".."); {
		case ofVolume && entry.IsDir():
			return filepath.SkipDir
		case !ofVolume && !entry.IsDir() && (ext == ".yaml" || ext == ".yml") && !matches(ignore, path):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// Ignores reports whether the .prowignore beside a file hides it from Prow.
func Ignores(file string) bool {
	ignore, err := gitignore.NewRepositoryWithFile(filepath.Dir(file), config.ProwIgnoreFileName)
	return err == nil && matches(ignore, file)
}

func matches(ignore gitignore.GitIgnore, path string) bool {
	match := ignore.Match(path)
	return match != nil && match.Ignore()
}
