package nearest

import "testing"

func TestName(t *testing.T) {
	candidates := []string{"nginx", "Restart api", "etcd2", "etcd1"}
	for misspelt, want := range map[string]string{
		"ngnix":       "nginx",
		"restart API": "Restart api",
		"etcd":        "etcd1",
		"postgresql":  "",
	} {
		if got := Name(misspelt, candidates); got != want {
			t.Errorf("Name(%q) = %q, want %q", misspelt, got, want)
		}
	}
}
