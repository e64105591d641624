package etcdcluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
)

// V2Path returns the URL path of a v2 key.
func V2Path(key string) string { return (&url.URL{Path: "/v2/keys" + key}).EscapedPath() }

// V2 sends a request to the first member that answers, and requires success.
func (c *Cluster) V2(method, path, body string) string {
	c.t.Helper()
	answer, err := c.v2(method, path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	return answer
}

func (c *Cluster) v2(method, path, body string) (string, error) {
	err := errors.New("no member runs")
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		for _, m := range c.Members {
			if !m.Running() || m.paused {
				continue
			}
			status, answer, failure := m.Request(method, path, body)
			if failure == nil && status < 300 {
				return answer, nil
			}
			err = fmt.Errorf("%s %s: %d %s (%w)", method, path, status, answer, failure)
			if failure == nil && status < 500 {
				return "", fmt.Errorf("%s %s: %d %s", method, path, status, answer)
			}
		}
	}
	return "", err
}

// SetV2 sets a v2 key. Each extra is a form field such as "ttl=60".
func (c *Cluster) SetV2(key, value string, extra ...string) {
	c.t.Helper()
	c.V2(http.MethodPut, V2Path(key), strings.Join(append([]string{"value=" + url.QueryEscape(value)}, extra...), "&"))
}

// DeleteV2 deletes a v2 key, or a folder with all that is in it.
func (c *Cluster) DeleteV2(key string) {
	c.t.Helper()
	c.V2(http.MethodDelete, V2Path(key)+"?recursive=true", "")
}

// FillV2 sets n v2 keys, many at a time.
func (c *Cluster) FillV2(n int, pair func(i int) (key, value string)) {
	c.t.Helper()
	var group errgroup.Group
	group.SetLimit(48)
	for i := range n {
		key, value := pair(i)
		group.Go(func() error {
			_, err := c.v2(http.MethodPut, V2Path(key)+"?noValueOnSuccess=true", "value="+url.QueryEscape(value))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		c.t.Fatal(err)
	}
}

// DumpV2 returns the keys and values in and below a v2 folder, hidden ones apart.
func (c *Cluster) DumpV2(folder string) map[string]string {
	c.t.Helper()
	type node struct {
		Key, Value string
		Dir        bool
		Nodes      []node
	}
	var answer struct{ Node node }
	c.Eventually("v2 to be read", func() (err error) {
		for _, m := range c.Members {
			// A v3 read catches the member up; a v2 quorum read would write to the log.
			if err = m.with(func(ctx context.Context, client *clientv3.Client) error {
				_, err := client.Get(ctx, "ready")
				return err
			}); err != nil {
				continue
			}
			var body string
			if _, body, err = m.Request(http.MethodGet, V2Path(folder)+"?recursive=true&sorted=true", ""); err != nil {
				continue
			}
			if err = json.Unmarshal([]byte(body), &answer); err == nil && answer.Node.Key == "" && !answer.Node.Dir && !strings.Contains(body, `"errorCode":100`) {
				err = errors.New(body)
			}
			return err
		}
		return err
	})
	pairs := map[string]string{}
	var walk func(node)
	walk = func(n node) {
		if !n.Dir && n.Key != "" {
			pairs[n.Key] = n.Value
		}
		for _, child := range n.Nodes {
			walk(child)
		}
	}
	walk(answer.Node)
	return pairs
}

// DumpV3 returns this member's v3 keys and values, those under /interlock/ apart.
func (m *Member) DumpV3() map[string]string {
	m.cluster.t.Helper()
	pairs := map[string]string{}
	m.cluster.Eventually(m.Name+"'s v3 to be read", func() error {
		return m.with(func(ctx context.Context, client *clientv3.Client) error {
			response, err := client.Get(ctx, "\x00", clientv3.WithFromKey())
			if err != nil {
				return err
			}
			for _, kv := range response.Kvs {
				if !strings.HasPrefix(string(kv.Key), "/interlock/") {
					pairs[string(kv.Key)] = string(kv.Value)
				}
			}
			return nil
		})
	})
	return pairs
}

// EnableV2Auth creates the v2 user root, switches v2 authentication on, and
// takes all access from guests.
func (c *Cluster) EnableV2Auth(password string) {
	c.t.Helper()
	// The API answers only once the members have agreed on a version.
	c.V2(http.MethodGet, "/v2/auth/enable", "")
	c.V2(http.MethodPut, "/v2/auth/users/root", fmt.Sprintf(`{"user":"root","password":%q}`, password))
	c.V2(http.MethodPut, "/v2/auth/enable", "")
	c.User, c.Password = "root", password
	c.V2(http.MethodPut, "/v2/auth/roles/guest", `{"role":"guest","revoke":{"kv":{"read":["/*"],"write":["/*"]}}}`)
}
