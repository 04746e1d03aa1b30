package cloudtest

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

// Region is the one AWS region that has any parameters or images.
const Region = "us-east-1"

// ParameterVersion is the version of every parameter.
const ParameterVersion = 7

// An AMI is an item of a DescribeImages reply.
type AMI struct {
	ID           string     `xml:"imageId"`
	Name         string     `xml:"name"`
	Owner        string     `xml:"imageOwnerId"`
	Architecture string     `xml:"architecture"`
	Created      time.Time  `xml:"creationDate"`
	Deprecated   *time.Time `xml:"deprecationTime,omitempty"`
	RootDevice   string     `xml:"rootDeviceName,omitempty"`
	// State defaults to available.
	State string `xml:"imageState"`
}

func (c *Cloud) aws(w http.ResponseWriter, r *http.Request) {
	inRegion := strings.Contains(r.Header.Get("Authorization"), "/"+Region+"/")
	switch {
	case r.Header.Get("X-Amz-Target") == "AmazonSSM.GetParameter":
		c.getParameter(w, r, inRegion)
	case r.FormValue("Action") == "DescribeImages":
		c.describeImages(w, r, inRegion)
	default:
		http.Error(w, "unknown action", http.StatusBadRequest)
	}
}

func (c *Cloud) getParameter(w http.ResponseWriter, r *http.Request, inRegion bool) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	fail := func(status int, code string) {
		writeJSON(w, status, map[string]string{"__type": code, "message": "refused"})
	}
	var request struct{ Name string }
	err := json.NewDecoder(r.Body).Decode(&request)
	name := strings.TrimSuffix(request.Name, fmt.Sprintf(":%d", ParameterVersion))
	value, found := c.Parameters[name]
	switch status := c.refusal(); {
	case status >= http.StatusInternalServerError:
		fail(status, "InternalServerError")
	case status != 0:
		codes := map[int]string{401: "UnrecognizedClientException", 403: "AccessDeniedException", 429: "ThrottlingException"}
		fail(http.StatusBadRequest, codes[status])
	case err != nil:
		fail(http.StatusBadRequest, "ValidationException")
	case !found || !inRegion:
		fail(http.StatusBadRequest, "ParameterNotFound")
	default:
		type parameter struct {
			Name, Type, Value string
			Version           int
		}
		writeJSON(w, http.StatusOK, map[string]parameter{"Parameter": {name, "String", value, ParameterVersion}})
	}
}

func (c *Cloud) describeImages(w http.ResponseWriter, r *http.Request, inRegion bool) {
	if status := c.refusal(); status != 0 {
		code := map[int]string{401: "AuthFailure", 403: "UnauthorizedOperation", 429: "RequestLimitExceeded"}[status]
		if status == http.StatusTooManyRequests {
			status = http.StatusServiceUnavailable
		}
		w.WriteHeader(status)
		const reply = "<Response><Errors><Error><Code>%s</Code><Message>refused</Message></Error></Errors>" +
			"<RequestID>1</RequestID></Response>"
		fmt.Fprintf(w, reply, cmp.Or(code, "InternalError"))
		return
	}
	var reply struct {
		XMLName   xml.Name `xml:"http://ec2.amazonaws.com/doc/2016-11-15/ DescribeImagesResponse"`
		Images    []AMI    `xml:"imagesSet>item"`
		NextToken string   `xml:"nextToken,omitempty"`
	}
	for _, image := range c.AMIs {
		image.State = cmp.Or(image.State, "available")
		if inRegion && image.matches(r) {
			reply.Images = append(reply.Images, image)
		}
	}
	reply.Images, reply.NextToken = page(reply.Images, r.FormValue("NextToken"))
	// A client that has gone needs no answer.
	_ = xml.NewEncoder(w).Encode(reply)
}

func (a AMI) matches(r *http.Request) bool {
	if owner := r.FormValue("Owner.1"); owner != "" && owner != a.Owner {
		return false
	}
	if a.Deprecated != nil && a.Deprecated.Before(time.Now()) && r.FormValue("IncludeDeprecated") != "true" {
		return false
	}
	fields := map[string]string{"image-id": a.ID, "name": a.Name, "architecture": a.Architecture}
	for n := 1; r.FormValue(fmt.Sprintf("Filter.%d.Name", n)) != ""; n++ {
		field := fields[r.FormValue(fmt.Sprintf("Filter.%d.Name", n))]
		if matched, _ := path.Match(r.FormValue(fmt.Sprintf("Filter.%d.Value.1", n)), field); !matched {
			return false
		}
	}
	return true
}
