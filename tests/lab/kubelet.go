package lab

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/interlock/interlock/internal/need"
)

const (
	// ManifestDir is where a host's kubelet reads static pods.
	ManifestDir = "/etc/kubernetes/manifests"
	// Image is the only image that pods can use. It holds tests/lab/app at /app;
	// a pod can run another static program from a hostPath volume.
	Image = "localhost/app:1"
)

//go:embed kubelet.sh
var kubeletScript string

// StartKubelet starts containerd and a kubelet without an API server, as the
// enabled units containerd and kubelet. Pods need hostNetwork.
func (h *Host) StartKubelet(t testing.TB) {
	t.Helper()
	if err := h.lab.shareKubelet(need.Checkout(t), need.Tool(t, "kubelet/bin/kubelet")); err != nil {
		t.Fatal(err)
	}
	h.Run(t, "set -- "+h.Addr+"\n"+kubeletScript)
	h.WaitKubelet(t)
}

// WaitKubelet waits until the kubelet reports itself healthy.
func (h *Host) WaitKubelet(t testing.TB) {
	t.Helper()
	h.WaitFor(t, `exec 3<>/dev/tcp/127.0.0.1/10248 || { journalctl -n 20 -u kubelet; exit 1; }
printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3; grep -q '200 OK' <&3`)
}

// Pod returns the manifest of a pod that runs tests/lab/app with the given
// flags. The host's /srv is mounted at /srv.
func Pod(name string, flags ...string) string {
	manifest := fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata:
  name: %s
  namespace: kube-system
spec:
  hostNetwork: true
  terminationGracePeriodSeconds: 30
  volumes:
    - {name: srv, hostPath: {path: /srv}}
  containers:
    - name: app
      image: %s
      volumeMounts:
        - {name: srv, mountPath: /srv}
      command:
        - /app
`, name, Image)
	for _, flag := range flags {
		manifest += "        - " + flag + "\n"
	}
	return manifest
}

// shareKubelet puts the kubelet and the image where every host sees them, once.
func (l *Lab) shareKubelet(checkout, kubelet string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	imagePath := filepath.Join(l.sharedDir(), "image.tar")
	if _, err := os.Stat(imagePath); err == nil {
		return nil
	}
	shared := filepath.Join(l.sharedDir(), "kubelet")
	if exec.Command("ln", "--logical", kubelet, shared).Run() != nil {
		if err := run(exec.Command("cp", kubelet, shared)); err != nil {
			return err
		}
	}
	appPath := filepath.Join(l.dir, "app")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", appPath, "./tests/lab/app")
	build.Dir, build.Env = checkout, append(os.Environ(), "CGO_ENABLED=0")
	if err := run(build); err != nil {
		return err
	}
	app, err := os.ReadFile(appPath)
	if err != nil {
		return err
	}
	image, err := imageOf(app)
	if err != nil {
		return err
	}
	return os.WriteFile(imagePath, image, 0o644)
}

// imageOf returns an archive in the format of `docker save`. The program also
// stands in for the sandbox's pause, so that no registry is needed.
func imageOf(program []byte) ([]byte, error) {
	layer, layerErr := archive(map[string][]byte{"app": program})
	config, configErr := json.Marshal(map[string]any{
		"os": "linux", "architecture": runtime.GOARCH,
		"config": map[string]any{"Entrypoint": []string{"/app"}},
		"rootfs": map[string]any{"type": "layers", "diff_ids": []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}},
	})
	manifest, manifestErr := json.Marshal([]map[string]any{
		{"Config": "config.json", "Layers": []string{"layer.tar"}, "RepoTags": []string{Image, "localhost/pause:1"}},
	})
	image, err := archive(map[string][]byte{"layer.tar": layer, "config.json": config, "manifest.json": manifest})
	return image, errors.Join(layerErr, configErr, manifestErr, err)
}

func archive(files map[string][]byte) ([]byte, error) {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for name, content := range files {
		if err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buffer.Bytes(), err
}
