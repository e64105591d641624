package effect

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/parallel"
)

// Shared is something that a task changes, and that hosts may have in common.
type Shared struct {
	// What names it for a message, and is "" for nothing.
	What  string
	Scope Scope
	// Store is the product that keeps it, where Scope is OfServer.
	Store *product.Product
	// Settles says that making the change several times at once comes to the same.
	Settles bool
	// FromAfar says that it is done by a client which is usually run from one machine.
	FromAfar bool
}

// Scope says which hosts have a thing in common.
type Scope uint8

// The scopes.
const (
	// OfCluster is kept once for all members, or behind one API.
	OfCluster Scope = iota + 1
	// OfApplication is in the database of an application, which may be on each host.
	OfApplication
	// OfServer is in the host's own server, which may replicate it.
	OfServer
)

// sharedChanges are the modules and commands that change something shared. A
// command is words that must stand in it in that order; any name may hold "*".
var sharedChanges = []struct {
	Shared
	store, modules, commands string
}{
	{
		Shared: Shared{What: "the database schema", Scope: OfApplication},
		commands: "manage.py migrate, manage.py syncdb, django-admin* migrate, *-manage migrate, db:migrate, db:schema:load, db:setup, artisan migrate, " +
			"alembic upgrade, flask db upgrade, flyway migrate, liquibase update, doctrine:migrations:migrate, drush updb, drush updatedb, " +
			"*-manage db_sync, *-manage db sync, *-manage api_db sync, *-db-manage upgrade, *-dbsync, maas-region migrate, maas-region dbupgrade, " +
			"airflow db migrate, airflow db upgrade, airflow db init, superset db upgrade, kong migrations up, kong migrations bootstrap, " +
			"occ upgrade, magento setup:upgrade, ecto.migrate, prisma migrate deploy, knex migrate:latest, sentry upgrade, wp core update-db",
	},
	{
		Shared:   Shared{What: "the application's database", Scope: OfApplication},
		commands: "manage.py loaddata, manage.py createsuperuser, db:seed, wp core install, wp option update, wp user create, drush site-install, drush config-import, drush cim",
	},
	{
		Shared:   Shared{What: "the cluster's objects", Scope: OfCluster, FromAfar: true},
		commands: "kubectl create, kubectl replace, oc create, oc new-project, helm install, helm upgrade",
		modules:  "helm",
	},
	{
		Shared:   Shared{What: "the cluster's objects", Scope: OfCluster, Settles: true, FromAfar: true},
		commands: "kubectl apply, kubectl delete, kubectl patch, oc apply",
		modules:  "k8s",
	},
	{Shared: Shared{What: "the cluster's objects", Scope: OfCluster}, commands: "calicoctl create, calicoctl delete, calicoctl pool"},
	{Shared: Shared{What: "the cluster's objects", Scope: OfCluster, Settles: true}, commands: "calicoctl apply"},
	{
		Shared: Shared{What: "the cluster's data", Scope: OfCluster},
		commands: "etcdctl user add, etcdctl role add, etcdctl auth enable, etcdctl mk, consul acl bootstrap, consul acl create, nomad acl bootstrap, " +
			"vault secrets enable, vault auth enable, kafka-topics* --create, ceph osd pool create, ceph fs new, radosgw-admin create, " +
			"gluster volume create, gluster volume start, pcs resource create, pcs stonith create, pcs cluster setup, cockroach init",
		modules: "consul_token consul_policy consul_role kafka_topic* gluster_volume pcs_resource cassandra_keyspace cassandra_role",
	},
	{
		Shared:   Shared{What: "the cloud's records", Scope: OfCluster, FromAfar: true},
		commands: "openstack create, openstack delete, nova *-create, nova *-delete, neutron *-create, cinder *-create, glance *-create, keystone *-create",
	},
	{Shared: Shared{What: "the users and databases", Scope: OfServer}, store: "mysql", modules: "mysql_user mysql_db mysql_role mariadb_user mariadb_db"},
	{Shared: Shared{What: "the users and databases", Scope: OfServer}, store: "postgresql", modules: "postgresql_user postgresql_db postgresql_ext postgresql_privs postgresql_schema"},
	{Shared: Shared{What: "the users", Scope: OfServer}, store: "mongod", modules: "mongodb_user mongodb_role"},
	{
		Shared: Shared{What: "the users and policies", Scope: OfServer}, store: "rabbitmq",
		modules: "rabbitmq_user rabbitmq_vhost rabbitmq_policy rabbitmq_queue rabbitmq_exchange", commands: "rabbitmqctl add_user, rabbitmqctl add_vhost",
	},
}

// SharedBy returns what a call changes that other hosts may change too.
func SharedBy(call Call) Shared {
	a := args{call}
	_, module := call.Module()
	var words []string
	switch module {
	case "command", "shell", "raw", "docker_container_exec", "podman_container_exec":
		words = strings.FieldsFunc(a.text(freeForm, "cmd", "command"), func(r rune) bool { return strings.ContainsRune(" \t\n'\";&|()", r) })
	case "django_manage":
		words = append([]string{"manage.py"}, strings.Fields(a.text("command"))...)
	case "uri":
		return sharedByRequest(a)
	}
	if slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "--dry-run") || among(word, "--check --plan --list --help --local")
	}) {
		return Shared{}
	}
	for i, word := range words {
		words[i] = path.Base(word)
	}
	for _, row := range sharedChanges {
		if !matchesAny(row.modules, module) && !holdsCommand(words, row.commands) {
			continue
		}
		shared := row.Shared
		if shared.Scope == OfServer {
			if shared.Store = product.OfService(row.store); isOtherHost(a.text("login_host", "host_name")) {
				shared.Scope = OfCluster
			}
		}
		return shared
	}
	return Shared{}
}

// sharedByRequest knows the parts of Elasticsearch's API that write to the whole cluster.
func sharedByRequest(a args) Shared {
	url := a.text("url")
	if toURL(a.text("method"), url).Kind == Use && hasAnyWord(url, "/_security /_xpack /_license /_template /_index_template /_ilm /_snapshot") {
		return Shared{What: "the cluster's settings", Scope: OfCluster, Settles: !hasAnyWord(url, "license password")}
	}
	return Shared{}
}

func isOtherHost(host string) bool {
	return host != "" && !among(host, "localhost 127.0.0.1 ::1 0.0.0.0") && !strings.HasPrefix(host, "/") && (!Unknown(host) || hasAnyWord(host, "groups"))
}

func matchesAny(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if pattern == name || globMatches(pattern, name) {
			return true
		}
	}
	return false
}

func holdsCommand(words []string, commands string) bool {
	if len(words) == 0 {
		return false
	}
	return slices.ContainsFunc(splitCommands.Get(commands, func() (all [][]string) {
		for command := range strings.SplitSeq(commands, ",") {
			all = append(all, strings.Fields(command))
		}
		return all
	}), func(wanted []string) bool {
		for _, word := range words {
			if len(wanted) > 0 && (wanted[0] == word || globMatches(wanted[0], word)) {
				if wanted = wanted[1:]; len(wanted) == 0 {
					return true
				}
			}
		}
		return false
	})
}

var splitCommands parallel.Memo[string, [][]string]

// RewritesFile reports whether the effect reads a file and writes it back
// whole, so that of two at the same moment one is lost. Appending is safe.
func (e Effect) RewritesFile() bool {
	return e.Kind == Write && e.Edit && !among(e.Tool, "sh tee") || e.Kind == Configure && among(e.Name, "authorized_key known_hosts cron")
}

// Fetches reports whether the effect is a download to a file.
func (e Effect) Fetches() bool {
	return e.Kind == Write && among(e.Tool, "get_url maven_artifact uri curl wget")
}
