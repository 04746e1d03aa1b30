package selection

import (
	"fmt"
	"regexp"
	"strings"
)

// longestFilter bounds the depth of the parser's recursion too.
const longestFilter = 8 << 10

// filterParser reads Ginkgo's label filters. Ginkgo's own parser gives only a function, which cannot be compared with another.
type filterParser struct {
	rest string
	err  error
	// named holds each label and pattern that was met, as a filter of its own.
	named []string
}

var (
	setOperation = regexp.MustCompile(
		`^([^&|!,()/:]+): +((?i)containsAny|containsAll|consistsOf|isSubsetOf|isEmpty)(?: +\{([^}]*)\}| +([^&|!,()/{]*)|\b)`)
	labelPattern = regexp.MustCompile(`^/([^/]*)/`)
	plainLabel   = regexp.MustCompile(`^[^&|!,()/]+`)
)

func parseLabelFilter(filter string) (parsed condition, named []string, err error) {
	if len(filter) > longestFilter {
		return condition{}, nil, fmt.Errorf("it is longer than %d bytes", longestFilter)
	}
	p := &filterParser{rest: filter}
	parsed = p.either()
	if strings.TrimSpace(p.rest) != "" {
		p.fail()
	}
	return parsed, p.named, p.err
}

func (p *filterParser) fail() condition {
	if p.err == nil {
		p.err = fmt.Errorf("cannot read it from %q on", p.rest)
	}
	p.rest = ""
	return condition{}
}

func (p *filterParser) take(token string) bool {
	var found bool
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " "), token)
	return found
}

func (p *filterParser) match(pattern *regexp.Regexp) []string {
	groups := pattern.FindStringSubmatch(p.rest)
	if groups != nil {
		p.rest = p.rest[len(groups[0]):]
	}
	return groups
}

func (p *filterParser) either() condition {
	parts := []condition{p.both()}
	for p.take("||") || p.take(",") {
		parts = append(parts, p.both())
	}
	return anyOf(parts...)
}

func (p *filterParser) both() condition {
	parts := []condition{p.term()}
	for p.take("&&") {
		parts = append(parts, p.term())
	}
	return allOf(parts...)
}

func (p *filterParser) term() condition {
	if p.take("!") {
		return not(p.term())
	}
	if p.take("(") {
		inner := p.either()
		if !p.take(")") {
			return p.fail()
		}
		return inner
	}
	if groups := p.match(setOperation); groups != nil {
		return p.set(strings.TrimSpace(groups[1]), strings.ToLower(groups[2]), groups[3]+groups[4])
	}
	if groups := p.match(labelPattern); groups != nil {
		p.named = append(p.named, groups[0])
		return has(&fact{key: "labels " + groups[1], shown: "a label that matches " + groups[0]})
	}
	label := plainLabel.FindString(p.rest)
	if label == "" || strings.Contains(label, ": ") {
		return p.fail()
	}
	p.rest = p.rest[len(label):]
	label = strings.TrimSpace(label)
	p.named = append(p.named, label)
	return has(labelFact(label))
}

// set reads the like of "Feature: containsAny {A, B}", which is about the labels Feature:A and Feature:B.
func (p *filterParser) set(key, operation, values string) condition {
	only := condition{op: opOnly, key: strings.ToLower(key)}
	if operation == "isempty" {
		if strings.TrimSpace(values) != "" {
			return p.fail()
		}
		return only
	}
	var each []condition
	for value := range strings.SplitSeq(values, ",") {
		value = strings.TrimSpace(value)
		if value == "" || strings.ContainsAny(value, "&|!()/") {
			return p.fail()
		}
		p.named = append(p.named, key+": containsAny "+value)
		f := labelFact(key + ":" + value)
		each = append(each, has(f))
		only.labels = append(only.labels, f.label)
		only.parts = each
	}
	switch operation {
	case "containsany":
		return anyOf(each...)
	case "containsall":
		return allOf(each...)
	case "consistsof":
		return allOf(allOf(each...), only)
	}
	return only
}
