package register

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func keygen(t *testing.T, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("ssh-keygen is absent")
	}
	if out, err := exec.Command("ssh-keygen", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func newKey(t *testing.T, file string, options ...string) (public string) {
	t.Helper()
	keygen(t, append([]string{"-q", "-t", "ed25519", "-N", "", "-f", file}, options...)...)
	data, err := os.ReadFile(file + ".pub")
	check(t, err)
	return strings.TrimSpace(string(data))
}

func signedLine(t *testing.T, setting string) *Entry {
	t.Helper()
	signer, err := NewSigner(setting)
	check(t, err)
	defer signer.Close()
	entry, err := new(Book).Append(promotion(time.Now()), signer)
	check(t, err)
	return entry
}

func TestApproversAgreeWithSSHKeygen(t *testing.T) {
	t.Chdir(t.TempDir())
	key, rsa, authority := newKey(t, "key"), newKey(t, "rsa", "-t", "rsa", "-b", "2048"), newKey(t, "authority")
	keygen(t, "-q", "-s", "authority", "-I", "test", "-n", "maintainer@example.com", "key.pub")
	for _, c := range []struct {
		setting, list string
		admitted      bool
	}{
		{"key", "maintainer@example.com " + key, true},
		{"key.pub", "# comment\n\n\"maintainer@example.com\"\t" + key, true},
		{"rsa", "maintainer@example.com " + rsa, true},
		{"rsa", "maintainer@example.com " + key, false},
		{"key", `maintainer@example.com namespaces="git" ` + key, false},
		{"key", `maintainer@example.com namespaces="git,dig*" ` + key, true},
		{"key", `maintainer@example.com namespaces="*,!digline" ` + key, false},
		{"key", `maintainer@example.com valid-after="20200101",valid-before="209901011200Z" ` + key, true},
		{"key", `maintainer@example.com valid-before="20200101" ` + key, false},
		{"key", `maintainer@example.com valid-after="20990101" ` + key, false},
		{"key", `maintainer@example.com cert-authority ` + key, false},
		{"key", `maintainer@example.com unheard-of ` + key, false},
		{"key-cert.pub", `*@example.com cert-authority ` + authority, true},
		{"key-cert.pub", `*@example.org cert-authority ` + authority, false},
		{"key-cert.pub", `*@example.com ` + authority, false},
	} {
		entry := signedLine(t, c.setting)
		list, _ := ParseApprovers("approvers", []byte(c.list))
		if standing := list.Verify(entry); standing.Counts() != c.admitted || c.admitted && standing.Signer != "maintainer@example.com" {
			t.Errorf("%s with %s: %+v", c.setting, c.list, standing)
		}
		blob, err := base64.StdEncoding.DecodeString(entry.Signature)
		check(t, err)
		check(t, os.WriteFile("signature", pem.EncodeToMemory(&pem.Block{Type: sshsig.PEMType, Bytes: blob}), 0o600))
		check(t, os.WriteFile("list", []byte(c.list+"\n"), 0o600))
		verify := exec.Command("ssh-keygen", "-Y", "verify", "-f", "list", "-I", "maintainer@example.com", "-n", Namespace, "-s", "signature")
		verify.Stdin = bytes.NewReader(entry.payload)
		if out, err := verify.CombinedOutput(); (err == nil) != c.admitted {
			t.Errorf("ssh-keygen disagrees on %s with %s: %s", c.setting, c.list, out)
		}
	}
}

func TestSigningThroughAnAgent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the agent is not a socket here")
	}
	t.Chdir(t.TempDir())
	public := newKey(t, "locked", "-N", "secret", "-a", "1", "-t", "rsa", "-b", "2048")
	t.Setenv("SSH_AUTH_SOCK", "")
	if _, err := NewSigner("locked"); err == nil || !strings.Contains(err.Error(), "ssh-add") {
		t.Fatalf("without an agent: %v", err)
	}

	data, err := os.ReadFile("locked")
	check(t, err)
	private, err := ssh.ParseRawPrivateKeyWithPassphrase(data, []byte("secret"))
	check(t, err)
	keyring := agent.NewKeyring()
	check(t, keyring.Add(agent.AddedKey{PrivateKey: private}))
	listener, err := net.Listen("unix", "agent")
	check(t, err)
	var server parallel.Group
	server.Go(func() error {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return err
			}
			_ = agent.ServeAgent(keyring, connection) // it ends when the signer closes
			connection.Close()
		}
	})
	defer func() { listener.Close(); _ = server.Wait() }()
	t.Setenv("SSH_AUTH_SOCK", "agent")

	list, err := ParseApprovers("approvers", []byte("maintainer "+public))
	check(t, err)
	for _, setting := range []string{"locked", "locked.pub", "key::" + public, public} {
		if standing := list.Verify(signedLine(t, setting)); standing.State != Valid {
			t.Errorf("%s: %+v", setting, standing)
		}
	}
	if _, err := NewSigner("key::" + newKey(t, "other")); err == nil || !strings.Contains(err.Error(), "does not hold") {
		t.Fatalf("a key that the agent lacks: %v", err)
	}
}
