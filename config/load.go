package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
)

const adminKeyVariable = "RANKGATE_ADMIN_KEY"

// Flags are the settings that the command line can give. An empty one is not given.
type Flags struct {
	Listen, Redis, DataDir string
}

// Load returns the checked settings. Where file is empty it reads the one that
// RANKGATE_CONFIG names, if any. The error has a line for each problem, naming
// the file's line, the variable or the flag, and never holds a secret.
func Load(file string, getenv func(string) string, flags Flags) (Config, error) {
	cfg := Default()
	l := &loader{file: cmp.Or(file, getenv("RANKGATE_CONFIG")), origins: map[string]string{}}
	if l.file != "" {
		data, err := os.ReadFile(l.file)
		if err != nil {
			return Config{}, fmt.Errorf("reading the config file: %w", err)
		}
		l.readYAML(data, &cfg)
	}
	l.readVariables(reflect.ValueOf(&cfg).Elem(), "", getenv)
	l.readFlag("--listen", flags.Listen, "listen", &cfg.Listen)
	l.readFlag("--redis", flags.Redis, "redis.address", &cfg.Redis.Address)
	l.readFlag("--data-dir", flags.DataDir, "data_dir", &cfg.DataDir)
	// Values that could not be read would only bring further, misleading complaints.
	if len(l.problems) == 0 {
		l.readKeys(&cfg, getenv)
		l.check(&cfg)
	}
	if len(l.problems) > 0 {
		return Config{}, errors.Join(l.problems...)
	}
	return cfg, nil
}

// loader gathers the problems of one Load. A setting is known by its path, such
// as "cache.ttl" or "keys[1].role".
type loader struct {
	file string
	// origins says where each path was last given.
	origins  map[string]string
	problems []error
	// values counts what the file has expanded to.
	values int
}

const maxProblems = 20

// refuse records a problem, at the origin of path or of the nearest setting around it.
func (l *loader) refuse(path, format string, args ...any) {
	around := path
	for around != "" && l.origins[around] == "" {
		around = around[:max(0, strings.LastIndexAny(around, ".["))]
	}
	l.refuseAt(l.origins[around], path, format, args...)
}

func (l *loader) refuseAt(origin, path, format string, args ...any) {
	if len(l.problems) < maxProblems {
		parts := slices.DeleteFunc([]string{origin, path, fmt.Sprintf(format, args...)}, func(s string) bool { return s == "" })
		l.problems = append(l.problems, errors.New(strings.Join(parts, ": ")))
	}
}

func (l *loader) readFlag(flag, value, path string, setting *string) {
	if value != "" {
		*setting, l.origins[path] = value, flag
	}
}

// variable returns the name of the variable that overrides a setting.
func variable(path string) string {
	return "RANKGATE_" + strings.ToUpper(strings.ReplaceAll(strings.TrimSuffix(path, ".address"), ".", "_"))
}

func (l *loader) readVariables(section reflect.Value, sectionPath string, getenv func(string) string) {
	for field, setting := range section.Fields() {
		path := join(sectionPath, nameOf(field))
		if setting.Kind() == reflect.Struct {
			l.readVariables(setting, path, getenv)
			continue
		}
		text := getenv(variable(path))
		if text == "" {
			continue
		}
		l.origins[path] = variable(path)
		if list, ok := setting.Addr().Interface().(*[]string); ok {
			*list = strings.Fields(strings.ReplaceAll(text, ",", " "))
		} else if err := setScalar(setting, field.Tag, text); err != nil {
			l.refuse(path, "%v", err)
		}
	}
}

// readKeys fetches the keys that come from variables.
func (l *loader) readKeys(cfg *Config, getenv func(string) string) {
	for i := range cfg.Keys {
		key, path := &cfg.Keys[i], item("keys", i)
		key.Name = cmp.Or(key.Name, fmt.Sprintf("key-%d", i+1))
		if (key.Key == "") == (key.KeyEnv == "") {
			l.refuse(path, "needs either key, or key_env naming the variable that holds it")
		} else if key.KeyEnv != "" {
			if key.Key = getenv(key.KeyEnv); key.Key == "" {
				l.refuse(path+".key_env", "the variable that it names is not set")
			}
		}
	}
	if admin := getenv(adminKeyVariable); admin != "" {
		l.origins[item("keys", len(cfg.Keys))] = adminKeyVariable
		cfg.Keys = append(cfg.Keys, Key{Name: adminKeyVariable, Key: admin, KeyEnv: adminKeyVariable, Role: Admin})
	}
}

func nameOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func join(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func item(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }
