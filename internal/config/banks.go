package config

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/infra/sftpconn"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
)

const (
	maxBanks    = 32
	maxHostKeys = 16
)

var (
	// A bank's name is also part of the names of its environment variables.
	bankName   = newFormat(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`, "1 to 40 of A-Z a-z 0-9 _ -, starting with no mark")
	oneLine    = newFormat(`^[^\p{C}\p{Z}]\P{C}*$`, "text on one line, and not blank")
	afterFetch = newFormat(`^(leave|remove|archive)$`, "leave, remove or archive")
	hostName   = newFormat(`^[A-Za-z0-9._:%-]{1,253}$`, "a host, or host:port, such as sftp.example.com:22")
)

func bankSettings(b *gateway.Settings) setter {
	*b = gateway.DefaultSettings()
	return section(fields{
		"group":                  matching(&b.Group, kafkaName),
		"address":                address(&b.Address),
		"user":                   matching(&b.User, oneLine),
		"key_file":               matching(&b.KeyFile, oneLine),
		"host_keys":              hostKeys(&b.HostKeys),
		"timeout":                timeSpan(&b.Timeout, 100*time.Millisecond, 10*time.Minute),
		"upload_dir":             matching(&b.UploadDir, oneLine),
		"temporary_dir":          matching(&b.TemporaryDir, oneLine),
		"download_dir":           matching(&b.DownloadDir, oneLine),
		"archive_dir":            matching(&b.ArchiveDir, oneLine),
		"keep_dir":               matching(&b.KeepDir, oneLine),
		"format":                 fileFormat(&b.Format),
		"file_name":              template(&b.FileName),
		"temporary_name":         template(&b.TemporaryName),
		"rename":                 boolean(&b.Rename),
		"atomic_rename":          boolean(&b.AtomicRename),
		"leaves_temporary_files": boolean(&b.LeavesTemporaryFiles),
		"deadline":               deadline(&b.Deadline),
		"poll_every":             timeSpan(&b.PollEvery, 10*time.Millisecond, day),
		"stable_for":             timeSpan(&b.StableFor, 0, time.Hour),
		"after_fetch":            matching((*string)(&b.AfterFetch), afterFetch),
		"ignore":                 texts(&b.Ignore),
		"map":                    matching(&b.Map, mapName),
		"pgp":                    pgpSettings(&b.PGP),
	})
}

// completeBanks fills in and checks what depends on other settings. v is the whole file, which has been read.
func (c *Config) completeBanks(v value) error {
	bankOfGroup, bankOfFolder := map[string]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Banks)) {
		b := c.Banks[name]
		b.Name = name
		b.Group = cmp.Or(b.Group, name)
		c.Banks[name] = b

		entry := v.at("banks").at(name)
		if refused, ok := errors.AsType[*gateway.SettingError](b.Check()); ok {
			return entry.at(refused.Setting).errorf("%w", refused.Err)
		}
		if _, isSaved := c.Bank.Maps[b.Map]; b.Map != "" && !isSaved {
			return entry.at("map").errorf("bank.maps has no map named %q", b.Map)
		}
		folder := filepath.Clean(b.KeepDir)
		if other, taken := bankOfGroup[b.Group]; taken {
			return entry.at("group").errorf("bank %s has that group; each bank needs its own", other)
		}
		if other, taken := bankOfFolder[folder]; taken {
			return entry.at("keep_dir").errorf("bank %s has that folder; each bank needs its own", other)
		}
		bankOfGroup[b.Group] = name
		bankOfFolder[folder] = name
	}
	return nil
}

// pgpSettings uses each key for all that it can do, unless the file says otherwise.
func pgpSettings(p *gateway.PGP) setter {
	var encrypt, verify, sign *bool
	optional := func(target **bool) setter {
		return func(v value) error {
			*target = new(bool)
			return boolean(*target)(v)
		}
	}
	read := section(fields{
		"bank_key_file": matching(&p.BankKeyFile, oneLine),
		"key_file":      matching(&p.KeyFile, oneLine),
		"encrypt":       optional(&encrypt),
		"verify":        optional(&verify),
		"sign":          optional(&sign),
		"armor":         boolean(&p.Armor),
	})
	return func(v value) error {
		if err := read(v); err != nil {
			return err
		}
		hasBankKey, hasOwnKey := p.BankKeyFile != "", p.KeyFile != ""
		if !hasBankKey && !hasOwnKey {
			return v.errorf("needs bank_key_file, key_file or both")
		}
		p.Encrypt = *cmp.Or(encrypt, &hasBankKey)
		p.Verify = *cmp.Or(verify, &hasBankKey)
		p.Sign = *cmp.Or(sign, &hasOwnKey)
		return nil
	}
}

// address reads a host with an optional port, and gives host:port.
func address(target *string) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		host, port, err := net.SplitHostPort(written)
		if err != nil {
			host, port, err = net.SplitHostPort(written + ":22")
		}
		number, portErr := strconv.ParseUint(port, 10, 16)
		if err != nil || portErr != nil || number == 0 || !hostName.matches(host) {
			// It is not quoted, since a URL may have a password in it.
			return v.errorf("must be %s", hostName.words)
		}
		*target = net.JoinHostPort(host, port)
		return nil
	}
}

func hostKeys(target *[]sftpconn.Pin) setter {
	return func(v value) error {
		return v.eachItem(maxHostKeys, func(item value) error {
			written, err := item.scalar()
			if err != nil {
				return err
			}
			pin, err := sftpconn.ParsePin(written)
			if err != nil {
				return item.errorf("%w", err)
			}
			*target = append(*target, pin)
			return nil
		})
	}
}

func fileFormat(target *string) setter {
	return func(v value) (err error) {
		if *target, err = v.scalar(); err != nil {
			return err
		}
		if _, err := rail.Find(*target); err != nil {
			return v.errorf("%w", err)
		}
		return nil
	}
}

// template reads a file's name. YAML takes one that starts with a field for a section, unless it is quoted.
func template(target *string) setter {
	return func(v value) (err error) {
		if *target, err = v.scalar(); err != nil {
			return v.errorf(`must be a name in quotes, such as "{batch}-{hash}.{ext}"`)
		}
		return nil
	}
}

// deadline reads a time after the cutoff, or a time of day with its zone.
func deadline(target *store.Deadline) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		*target = store.Deadline{}
		if !strings.Contains(written, ":") {
			return timeSpan(&target.Within, time.Second, 7*day)(v)
		}
		clock, zone, _ := strings.Cut(written, " ")
		zone = strings.TrimSpace(zone)
		at, clockErr := time.Parse("15:04", clock)
		_, zoneErr := time.LoadLocation(zone)
		if clockErr != nil || zoneErr != nil || zone == "" || zone == "Local" {
			return v.errorf("%.60q is not a time with its zone, such as 16:30 Europe/Berlin", written)
		}
		*target = store.Deadline{At: at.Format("15:04"), Zone: zone}
		return nil
	}
}
