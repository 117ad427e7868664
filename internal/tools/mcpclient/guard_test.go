package mcpclient

import (
	"encoding/json"
	"net"
	"strings"
	"testing"
)

// Nothing here is dialled.
func TestGuardJudgesResolvedAddresses(t *testing.T) {
	for allowed, addresses := range map[bool]string{
		true: `8.8.8.8 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1`,
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.64.0.1 100.127.255.255
			192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1
			::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 ::127.0.0.1 ::ffff:0:7f00:1 64:ff9b::7f00:1 64:ff9b::a9fe:a9fe 64:ff9b::a00:1%eth0
			64:ff9b:1::1 2002:7f00:1::1 2002:c0a8:101::1 2001::1 unresolved.example`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if err := refusePrivate("tcp", net.JoinHostPort(address, "443"), nil); (err == nil) != allowed {
				t.Errorf("%s: got %v, want allowed = %v", address, err, allowed)
			}
		}
	}
}

func TestSchemasBecomePlainObjects(t *testing.T) {
	for given, want := range map[string]string{
		`null`:                            `{"properties":{},"type":"object"}`,
		`{"$schema":"x","required":null}`: `{"properties":{},"type":"object"}`,
		`{"anyOf":[{"properties":{"a":{"type":"array"}}},{"properties":{"b":{}}}]}`: `{"properties":{"a":{"items":{},"type":"array"},"b":{}},"type":"object"}`,
		`{"$ref":"#/$defs/A","$defs":{"A":{"properties":{"a":{}}}}}`:                `{"$defs":{"A":{"properties":{"a":{}}}},"properties":{"a":{}},"type":"object"}`,
	} {
		var schema any
		if err := json.Unmarshal([]byte(given), &schema); err != nil {
			t.Fatal(err)
		}
		if got := string(objectSchema(schema)); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}
