package product

// table lists the products. Where two share a port, the first has it.
//
//nolint:misspell // names of programs
var table = []Product{
	// Coordination and control planes.
	{
		Name: "etcd", Services: "etcd-events etcd-container etcd[0-9]* etcd-member etcd-server", Packages: "etcd-server",
		Voters: "etcd etcds etcd_cluster etcd_servers etcd_nodes etcd_hosts",
		Config: "/etc/etcd /etc/etcd.env /etc/etcd-events.env", Watched: "/etc/etcd/ssl /etc/etcd/ca /etc/etcd/generated_certs",
		Data: "/var/lib/etcd /var/lib/etcd-events /var/lib/etcd/default /var/lib/etcd/default.etcd", Binaries: "etcd",
		Ports: []int{2379, 2380, 4001}, Clients: "etcdctl", Modules: "etcd3", Quorum: true, Notify: true,
		Commands: Commands{
			Backup: "etcdctl snapshot save, etcdctl backup, etcdutl backup", Restore: "etcdctl snapshot restore, etcdutl snapshot restore, etcd --force-new-cluster",
			Migrate: "etcdctl migrate, etcdutl migrate", Join: "etcdctl member add", Leave: "etcdctl member remove",
			Local: "etcdutl check, etcdutl snapshot status, etcdctl snapshot status",
		},
	},
	{
		Name: "zookeeper", Services: "zookeeper-server confluent-zookeeper", Packages: "zookeeperd",
		Voters: "zookeeper zookeepers zk zookeeper_servers zookeeper_nodes",
		Config: "/etc/zookeeper /opt/zookeeper*/conf /etc/kafka/zookeeper.properties", Data: "/var/lib/zookeeper",
		Ports: []int{2181, 2888, 3888}, Clients: "zkCli zookeeper-shell", Modules: "znode", Quorum: true, Slow: true,
		Commands: Commands{Start: "zkServer start", Stop: "zkServer stop", Restart: "zkServer restart"},
	},
	{
		Name: "consul", Services: "consul-server", Config: "/etc/consul /etc/consul.d", Data: "/var/lib/consul /opt/consul/data", Binaries: "consul",
		Voters: "consul_server consul_servers",
		Ports:  []int{8500, 8501, 8300}, Clients: "consul", Modules: "consul consul_*", Quorum: true, Agents: true,
		Commands: Commands{
			Backup: "consul snapshot save", Restore: "consul snapshot restore", Reload: "consul reload", Join: "consul join",
			Leave: "consul force-leave", Stop: "consul leave", Local: "consul validate, consul keygen, consul tls",
			Drain: "consul maint -enable", Undrain: "consul maint -disable",
		},
	},
	{
		Name: "nomad", Config: "/etc/nomad /etc/nomad.d", Data: "/var/lib/nomad /opt/nomad/data", Binaries: "nomad",
		Voters: "nomad_server nomad_servers",
		Ports:  []int{4646}, Clients: "nomad", Modules: "nomad_*", Needs: "consul", Quorum: true, Agents: true,
		Commands: Commands{
			Backup: "nomad operator snapshot save", Restore: "nomad operator snapshot restore", Local: "nomad config validate",
			Drain: "nomad node drain -enable", Undrain: "nomad node drain -disable, nomad node eligibility -enable",
		},
	},
	{
		Name: "vault", Services: "openbao", Clustered: "raft", Slow: true, Config: "/etc/vault /etc/vault.d /etc/openbao", Data: "/opt/vault/data /var/lib/vault", Binaries: "vault bao",
		Ports: []int{8200}, Clients: "vault bao", Modules: "hashivault_* vault_*", Needs: "consul etcd",
		Commands: Commands{Backup: "vault operator raft snapshot save", Restore: "vault operator raft snapshot restore", Join: "vault operator raft join"},
	},
	{
		Name: "kube-apiserver", Services: "*-master-api", AnyOne: true,
		Hosts:  "masters kube_master kube_masters k8s_master k8s_masters control_plane controlplane kube_control_plane k8s_control_plane",
		Config: "/etc/origin/master/master-config.yaml /etc/kubernetes/apiserver", Binaries: "kube-apiserver",
		Ports: []int{6443}, Clients: "helm calicoctl", Modules: "k8s_* kube kubectl helm oc oc_* openshift_raw", Needs: "etcd", Quorum: true, Slow: true,
		Commands: Commands{
			Bootstrap: "kubeadm init", Join: "kubeadm join", Reset: "kubeadm reset", Other: "kubeadm init phase, kubeadm join phase, kubeadm reset phase",
			Local: "kubeadm version, kubeadm config images list, kubeadm config validate, kubeadm certs check-expiration, helm repo, helm template, helm plugin, helm completion",
		},
	},
	{Name: "origin-master", Services: "atomic-openshift-master {{*}}-master", Provides: "kube-apiserver", Needs: "etcd", Notify: true},
	{Name: "kube-controller-manager", Services: "*-master-controllers", Binaries: "kube-controller-manager", Ports: []int{10257, 10252}, Needs: "kube-apiserver"},
	{Name: "kube-scheduler", Binaries: "kube-scheduler", Ports: []int{10259, 10251}, Needs: "kube-apiserver"},
	{
		Name: "kubelet", Services: "origin-node atomic-openshift-node {{*}}-node", Binaries: "kubelet", Ports: []int{10250, 10248}, Needs: "kube-apiserver",
		Config: "/var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env /etc/kubernetes/kubelet* /etc/origin/node/node-config.yaml",
	},
	{Name: "kube-proxy", Config: "/var/lib/kube-proxy", Binaries: "kube-proxy", Ports: []int{10256}, Needs: "kube-apiserver"},
	{
		Name: "k3s", Services: "k3s-server", Config: "/etc/rancher/k3s/config.yaml /etc/rancher/k3s/config.yaml.d /etc/rancher/k3s/registries.yaml",
		Hosts:   "k3s_server k3s_servers",
		Watched: "/var/lib/rancher/k3s/server/manifests", Data: "/var/lib/rancher/k3s/server/db", Binaries: "k3s", Provides: "kube-apiserver", Quorum: true, Notify: true,
		Commands: Commands{
			Backup: "k3s etcd-snapshot", Restore: "k3s server --cluster-reset", Reset: "k3s-uninstall, k3s-agent-uninstall", Stop: "k3s-killall",
		},
	},
	{Name: "k3s-agent", Services: "k3s-node", Needs: "k3s", Notify: true},
	{
		Name: "rke2-server", Config: "/etc/rancher/rke2/config.yaml /etc/rancher/rke2/config.yaml.d /etc/rancher/rke2/registries.yaml",
		Voters:  "rke2_server rke2_servers",
		Watched: "/var/lib/rancher/rke2/server/manifests", Data: "/var/lib/rancher/rke2/server/db", Binaries: "rke2", Ports: []int{9345},
		Provides: "kube-apiserver", Needs: "systemd-sysctl", Quorum: true, Notify: true,
		Commands: Commands{Backup: "rke2 etcd-snapshot", Restore: "rke2 server --cluster-reset", Reset: "rke2-uninstall"},
	},
	{Name: "rke2-agent", Needs: "rke2-server systemd-sysctl", Notify: true},
	{
		Name: "k0scontroller", Config: "/etc/k0s/k0s.yaml", Data: "/var/lib/k0s/etcd", Binaries: "k0s", Provides: "kube-apiserver", Quorum: true, Slow: true,
		Commands: Commands{Backup: "k0s backup", Restore: "k0s restore", Reset: "k0s reset"},
	},
	{
		Name: "corosync", Services: "hacluster-corosync", Config: "/etc/corosync", Quorum: true, Notify: true,
		Commands: Commands{Reload: "corosync-cfgtool -R"},
	},
	{
		Name: "pacemaker", Services: "hacluster-pacemaker", Clients: "pcs crm crm_* cibadmin", Modules: "pacemaker_* pcs_*", Needs: "corosync", Slow: true,
		Commands: Commands{
			Bootstrap: "pcs cluster setup", Reset: "pcs cluster destroy", Wait: "crm_resource --wait",
			Drain: "pcs node standby, pcs cluster standby, crm node standby", Undrain: "pcs node unstandby, pcs cluster unstandby, crm node online",
		},
	},

	// Container runtimes and their networks.
	{
		Name: "docker", Services: "dockerd", Packages: "docker-ce docker.io docker-engine moby-engine", Binaries: "dockerd", Modules: "docker_*", Notify: true,
		Config: "/etc/docker/daemon.json /etc/sysconfig/docker-network /etc/sysconfig/docker-storage", Watched: "/etc/docker/certs.d",
	},
	{
		Name: "containerd", Packages: "containerd.io", Config: "/etc/containerd", Watched: "/etc/containerd/certs.d", Binaries: "containerd", Clients: "ctr", Notify: true,
	},
	{Name: "crio", Services: "cri-o", Packages: "cri-o", Config: "/etc/crio", Binaries: "crio", Notify: true},
	{Name: "cri-dockerd", Services: "cri-docker", Binaries: "cri-dockerd", Needs: "docker", Notify: true},
	{Name: "flanneld", Services: "flannel", Binaries: "flanneld", Needs: "etcd", Notify: true},
	{Name: "openvswitch", Services: "openvswitch-switch ovs-vswitchd openvswitch-vswitchd", Clients: "ovs-vsctl ovs-ofctl", Modules: "openvswitch_*", Notify: true},

	// Databases.
	{
		Name: "postgresql", Services: "postgres postgresql-[0-9]* postgresql-{{*}} postgresql[0-9]*", Packages: "postgresql-server postgresql[0-9]*-server",
		Config: "/etc/postgresql /var/lib/pgsql/data/*.conf /var/lib/pgsql/*/data/*.conf /var/lib/postgresql/data/*.conf",
		Data:   "/var/lib/postgresql /var/lib/postgresql/*/main /var/lib/postgresql/data /var/lib/pgsql /var/lib/pgsql/data /var/lib/pgsql/*/data",
		Ports:  []int{5432}, Clients: "psql pg_isready createdb createuser dropuser vacuumdb reindexdb", Modules: "postgresql_*", Notify: true,
		Commands: Commands{
			Backup:  "pg_dump, pg_dumpall, pg_basebackup, pgbackrest backup, wal-g backup-push, barman backup, pg_probackup backup",
			Restore: "pg_restore, pgbackrest restore, wal-g backup-fetch, barman recover, pg_probackup restore",
			Migrate: "pg_upgrade, pg_upgradecluster", Wipe: "pg_dropcluster, dropdb", Bootstrap: "initdb, pg_createcluster",
			Start: "pg_ctl start, pg_ctlcluster start", Stop: "pg_ctl stop, pg_ctlcluster stop", Restart: "pg_ctl restart, pg_ctlcluster restart",
			Reload: "pg_ctl reload, pg_ctlcluster reload", Local: "pg_upgrade --check, pg_ctl status, pg_controldata, pg_lsclusters, pg_config",
		},
	},
	{
		Name: "patroni", Hosts: "patroni patroni_cluster", AnyOne: true, Config: "/etc/patroni /etc/patroni.yml", Ports: []int{8008}, Clients: "patronictl",
		Provides: "postgresql", Needs: "etcd consul zookeeper", Quorum: true, Slow: true,
		Commands: Commands{Reload: "patronictl reload"},
	},
	{Name: "pgbouncer", Services: "pgbouncer-*", Config: "/etc/pgbouncer", Watched: "/etc/pgbouncer/userlist.txt", Ports: []int{6432}, Needs: "postgresql"},
	{
		Name: "mysql", Services: "mysqld mariadb", Packages: "mysql-server mariadb-server mysql-community-server percona-server-server",
		Voters: "galera galera_cluster galera_nodes",
		Config: "/etc/mysql /etc/my.cnf /etc/my.cnf.d", Watched: "/etc/mysql/debian.cnf", Data: "/var/lib/mysql", Binaries: "mysqld mariadbd",
		Ports: []int{3306}, Clients: "mysql mariadb mysqladmin mariadb-admin mysql_upgrade mariadb-upgrade", Modules: "mysql_* mariadb_*", Notify: true,
		Commands: Commands{
			Backup:    "mysqldump, mariadb-dump, xtrabackup --backup, mariabackup --backup, mariadb-backup --backup",
			Restore:   "xtrabackup --copy-back, xtrabackup --move-back, mariabackup --copy-back, mariabackup --move-back, mariadb-backup --copy-back",
			Bootstrap: "galera_new_cluster, mysqld --wsrep-new-cluster, mysqld --initialize, mysql_install_db, mariadb-install-db",
			Stop:      "mysqladmin shutdown, mariadb-admin shutdown", Wait: "mysqladmin --wait",
		},
		Clustered: "galera pxc xtradb wsrep",
	},
	{Name: "proxysql", Config: "/etc/proxysql.cnf", Ports: []int{6032, 6033}, Modules: "proxysql_*", Needs: "mysql"},
	{
		Name: "mongod", Services: "mongodb", Packages: "mongodb-org mongodb-org-server mongodb-server",
		Config: "/etc/mongod.conf /etc/mongodb.conf", Data: "/var/lib/mongo /var/lib/mongodb", Binaries: "mongod",
		Ports: []int{27017}, Clients: "mongo mongosh", Modules: "mongodb_*", Slow: true, Clustered: "replica replicaset replset replication rs",
		Commands: Commands{Backup: "mongodump", Restore: "mongorestore"},
	},
	{
		Name: "redis", Services: "redis-server valkey valkey-server", Packages: "redis-server valkey valkey-server",
		Config: "/etc/redis /etc/redis.conf /etc/valkey", Data: "/var/lib/redis /var/lib/valkey", Binaries: "redis-server valkey-server",
		Ports: []int{6379}, Clients: "redis-cli valkey-cli", Modules: "redis redis_*", Notify: true,
		Commands: Commands{Backup: "redis-cli save, redis-cli bgsave, redis-cli --rdb", Stop: "redis-cli shutdown"},
	},
	{Name: "redis-sentinel", Services: "valkey-sentinel", Config: "/etc/redis/sentinel.conf /etc/redis-sentinel.conf", Ports: []int{26379}, Needs: "redis", Quorum: true},
	{Name: "memcached", Config: "/etc/memcached.conf", Ports: []int{11211}},
	{
		Name: "cassandra", Hosts: "cassandra scylla", Services: "scylla-server dse", Config: "/etc/cassandra /etc/scylla", Data: "/var/lib/cassandra /var/lib/cassandra/data /var/lib/scylla",
		Ports: []int{9042, 7199}, Clients: "nodetool cqlsh", Modules: "cassandra_*", Quorum: true, Slow: true,
		Commands: Commands{Backup: "nodetool snapshot", Leave: "nodetool decommission, nodetool removenode"},
	},
	{
		Name: "cockroach", Services: "cockroachdb", Data: "/var/lib/cockroach", Binaries: "cockroach", Ports: []int{26257}, Clients: "cockroach", Quorum: true, Notify: true,
		Commands: Commands{Bootstrap: "cockroach init", Leave: "cockroach node decommission", Local: "cockroach cert"},
	},
	{
		Name: "clickhouse-server", Services: "clickhouse", Config: "/etc/clickhouse-server/config.xml",
		Watched: "/etc/clickhouse-server/users.xml /etc/clickhouse-server/users.d", Data: "/var/lib/clickhouse",
		Ports: []int{8123}, Clients: "clickhouse-client", Needs: "zookeeper clickhouse-keeper", Slow: true,
	},
	{Name: "clickhouse-keeper", Voters: "clickhouse_keeper clickhouse_keepers", Config: "/etc/clickhouse-keeper", Ports: []int{9181}, Quorum: true},
	{
		Name: "influxdb", Config: "/etc/influxdb", Data: "/var/lib/influxdb", Binaries: "influxd", Ports: []int{8086}, Clients: "influx", Modules: "influxdb_*", Slow: true,
		Commands: Commands{Backup: "influxd backup, influx backup", Restore: "influxd restore, influx restore"},
	},
	{Name: "couchdb", Config: "/opt/couchdb/etc /etc/couchdb", Data: "/var/lib/couchdb", Ports: []int{5984}, Slow: true},
	{Name: "neo4j", Config: "/etc/neo4j", Data: "/var/lib/neo4j/data", Ports: []int{7474, 7687}, Clients: "cypher-shell", Slow: true},

	// Search.
	{
		Name: "elasticsearch", Hosts: "elasticsearch", Services: "*-elasticsearch", Config: "/etc/elasticsearch", Data: "/var/lib/elasticsearch",
		Watched: "/etc/elasticsearch/roles.yml /etc/elasticsearch/role_mapping.yml /etc/elasticsearch/users /etc/elasticsearch/users_roles /etc/elasticsearch/certs",
		Ports:   []int{9200, 9300}, Modules: "elastic_*", Quorum: true, Slow: true,
	},
	{Name: "opensearch", Hosts: "opensearch", Config: "/etc/opensearch /usr/share/opensearch/config", Data: "/var/lib/opensearch", Provides: "elasticsearch", Clients: "securityadmin", Quorum: true, Slow: true},
	{Name: "kibana", Config: "/etc/kibana", Ports: []int{5601}, Needs: "elasticsearch", Slow: true, MigratesOnStart: true},
	{Name: "opensearch-dashboards", Config: "/etc/opensearch-dashboards", Needs: "opensearch", Slow: true, MigratesOnStart: true},
	{Name: "logstash", Config: "/etc/logstash", Ports: []int{5044, 9600}, Needs: "elasticsearch", Slow: true},
	{Name: "graylog-server", Config: "/etc/graylog", Needs: "mongod elasticsearch opensearch", Slow: true},
	{Name: "solr", Config: "/etc/default/solr.in.sh", Data: "/var/solr/data", Ports: []int{8983}, Needs: "zookeeper", Slow: true},

	// Messaging.
	{
		Name: "kafka", Services: "confluent-kafka confluent-server kafka-server kafka-broker confluent-kcontroller kafka-controller",
		Voters: "kafka_controller kafka_controllers", Hosts: "kafka kafka_broker kafka_brokers",
		Config: "/etc/kafka/server.properties /opt/kafka*/config/server.properties /opt/kafka*/config/kraft", Data: "/var/lib/kafka /var/lib/kafka/data",
		Ports: []int{9092}, Modules: "kafka_topic* kafka_acl* kafka_lib", Needs: "zookeeper", Quorum: true, Slow: true,
		Clients:  "kafka-topics kafka-configs kafka-acls kafka-metadata-quorum kafka-features kafka-consumer-groups kafka-reassign-partitions kafka-broker-api-versions kafka-leader-election",
		Commands: Commands{Stop: "kafka-server-stop"},
	},
	{Name: "schema-registry", Services: "confluent-schema-registry", Config: "/etc/schema-registry", Needs: "kafka", Slow: true},
	{Name: "kafka-connect", Services: "confluent-kafka-connect", Config: "/etc/kafka/connect-distributed.properties", Ports: []int{8083}, Needs: "kafka", Slow: true},
	{
		Name: "rabbitmq", Services: "rabbitmq-server", Packages: "rabbitmq-server", Config: "/etc/rabbitmq", Data: "/var/lib/rabbitmq /var/lib/rabbitmq/mnesia",
		Ports: []int{5672, 5671, 15672}, Clients: "rabbitmqctl rabbitmqadmin rabbitmq-diagnostics rabbitmq-queues", Modules: "rabbitmq_*", Notify: true, Slow: true,
		Clustered: "cluster clusterer clustering cookie ha quorum",
		Commands: Commands{
			Backup: "rabbitmqctl export_definitions", Join: "rabbitmqctl join_cluster", Leave: "rabbitmqctl forget_cluster_node",
			Stop: "rabbitmqctl stop_app, rabbitmqctl stop, rabbitmqctl shutdown", Start: "rabbitmqctl start_app",
			Wait: "rabbitmqctl wait, rabbitmqctl await_startup, rabbitmqctl await_online_nodes, rabbitmq-upgrade await_online_quorum_plus_one",
		},
	},
	{Name: "nats", Services: "nats-server", Config: "/etc/nats /etc/nats-server.conf", Binaries: "nats-server", Ports: []int{4222}, Clients: "nats"},
	{Name: "mosquitto", Config: "/etc/mosquitto", Ports: []int{1883, 8883}, Clients: "mosquitto_pub mosquitto_sub"},
	{Name: "activemq", Services: "artemis", Config: "/etc/activemq /opt/activemq/conf", Ports: []int{61616}, Slow: true},

	// Storage.
	{
		Name: "ceph-mon", Services: "ceph-mon-* ceph-mon.target", Data: "/var/lib/ceph/mon", Ports: []int{6789, 3300},
		Voters:  "mons ceph_mon ceph_mons",
		Clients: "ceph rbd rados radosgw-admin", Modules: "ceph_pool* ceph_osd* ceph_fs* ceph_config ceph_crush* ceph_ec_profile radosgw_*", Quorum: true, Slow: true,
		Commands: Commands{Bootstrap: "ceph-mon --mkfs, cephadm bootstrap", Leave: "ceph mon remove, ceph mon rm", Reset: "cephadm rm-cluster"},
	},
	{
		Name: "ceph-mgr", Services: "ceph-mgr-* ceph-mgr.target", Modules: "ceph_mgr_* ceph_dashboard_* ceph_orch_*", Needs: "ceph-mon", Slow: true,
		Commands: Commands{Request: "ceph mgr module, ceph dashboard, ceph orch, ceph balancer"},
	},
	{Name: "ceph-osd", Services: "ceph-osd-* ceph-osd.target", Needs: "ceph-mon", Slow: true},
	{Name: "ceph-mds", Services: "ceph-mds-* ceph-mds.target", Needs: "ceph-mon", Slow: true},
	{Name: "ceph-radosgw", Services: "radosgw ceph-radosgw.target ceph-rgw-*", Ports: []int{7480}, Needs: "ceph-mon"},
	{
		Name: "glusterd", Services: "glusterfs-server", Packages: "glusterfs-server", Config: "/etc/glusterfs/glusterd.vol",
		Data: "/var/lib/glusterd", Ports: []int{24007}, Clients: "gluster", Modules: "gluster_*",
	},
	{Name: "minio", Config: "/etc/minio", Binaries: "minio", Clients: "mc", Slow: true},
	{Name: "nfs-server", Services: "nfs-kernel-server nfs", Config: "/etc/exports /etc/exports.d /etc/nfs.conf", Ports: []int{2049}, Notify: true, Commands: Commands{Reload: "exportfs"}},
	{Name: "smbd", Services: "smb samba", Watched: "/etc/samba/smb.conf", Ports: []int{445}, Notify: true},
	{Name: "multipathd", Config: "/etc/multipath.conf /etc/multipath/conf.d", Notify: true},
	{Name: "iscsid", Config: "/etc/iscsi/iscsid.conf /etc/iscsi/initiatorname.iscsi"},
	{Name: "hadoop-hdfs-namenode", Services: "hdfs-namenode", Ports: []int{8020, 9870}, Clients: "hdfs", Slow: true, Commands: Commands{Bootstrap: "hdfs namenode -format", Wait: "hdfs dfsadmin -safemode wait"}},
	{Name: "hadoop-hdfs-journalnode", Services: "hdfs-journalnode", Voters: "journalnode journalnodes", Ports: []int{8485}, Quorum: true, Slow: true},

	// Web servers, proxies and applications.
	{
		Name: "nginx", Services: "openresty", Packages: "nginx-full nginx-light nginx-core", Config: "/etc/nginx", Watched: "/etc/nginx/*htpasswd* /etc/nginx/html", Binaries: "nginx", Ports: []int{80, 443},
		Notify: true, Commands: Commands{Reload: "nginx -s reload", Stop: "nginx -s stop, nginx -s quit", Local: "nginx -t, nginx -T, nginx -v"},
	},
	{
		Name: "httpd", Services: "apache2 apache", Packages: "apache2", Config: "/etc/httpd /etc/apache2", Watched: "/etc/httpd/*htpasswd* /etc/apache2/*htpasswd*", Ports: []int{80, 443}, Notify: true,
		Commands: Commands{
			Reload: "apachectl graceful, apache2ctl graceful", Restart: "apachectl restart, apache2ctl restart",
			Local: "apachectl configtest, apache2ctl configtest, apachectl -t, apache2ctl -t, httpd -t",
		},
	},
	{Name: "haproxy", Config: "/etc/haproxy", Binaries: "haproxy", Notify: true, Commands: Commands{Local: "haproxy -c, haproxy -v"}},
	{Name: "keepalived", Config: "/etc/keepalived/keepalived.conf /etc/keepalived/conf.d", Binaries: "keepalived"},
	{Name: "caddy", Config: "/etc/caddy", Binaries: "caddy", Notify: true, Commands: Commands{Reload: "caddy reload", Local: "caddy validate"}},
	{Name: "traefik", Config: "/etc/traefik/traefik.*", Watched: "/etc/traefik/dynamic* /etc/traefik/conf.d", Binaries: "traefik"},
	{Name: "envoy", Config: "/etc/envoy/envoy.yaml", Binaries: "envoy"},
	{Name: "varnish", Config: "/etc/varnish", Ports: []int{6081}, Clients: "varnishadm"},
	{Name: "squid", Config: "/etc/squid", Ports: []int{3128}, Commands: Commands{Reload: "squid -k reconfigure"}},
	{Name: "php-fpm", Services: "php*-fpm", Config: "/etc/php-fpm.conf /etc/php-fpm.d /etc/php/*/fpm", Notify: true},
	{Name: "uwsgi", Config: "/etc/uwsgi/apps-enabled /etc/uwsgi/apps-available /etc/uwsgi.ini", Watched: "/etc/uwsgi/vassals /etc/uwsgi-emperor/vassals"},
	{Name: "tomcat", Services: "tomcat[0-9]*", Config: "/etc/tomcat* /opt/tomcat/conf /usr/share/tomcat/conf", Watched: "/var/lib/tomcat*/webapps /opt/tomcat/webapps", Ports: []int{8080}, Slow: true},
	{Name: "wildfly", Services: "jboss jboss-as", Ports: []int{9990}, Clients: "jboss-cli", Slow: true},
	{Name: "jenkins", Config: "/var/lib/jenkins/config.xml", Ports: []int{8080}, Modules: "jenkins_job* jenkins_script jenkins_plugin", Slow: true},
	{Name: "keycloak", Config: "/opt/keycloak/conf", Clients: "kcadm", Modules: "keycloak_*", Needs: "postgresql mysql", Slow: true},
	{Name: "gitea", Services: "forgejo", Config: "/etc/gitea /etc/forgejo", Binaries: "gitea forgejo"},
	{Name: "gitlab-runner", Watched: "/etc/gitlab-runner/config.toml"},
	{Name: "supervisor", Services: "supervisord", Config: "/etc/supervisor/supervisord.conf /etc/supervisord.conf"},

	// Monitoring and logs.
	{
		Name: "prometheus", Services: "prometheus-server", Config: "/etc/prometheus", Data: "/var/lib/prometheus", Binaries: "prometheus", Ports: []int{9090}, Slow: true,
		Watched:  "/etc/prometheus/file_sd* /etc/prometheus/targets* /etc/prometheus/consoles /etc/prometheus/console_libraries",
		Commands: Commands{Local: "promtool"},
	},
	{Name: "alertmanager", Services: "prometheus-alertmanager", Config: "/etc/alertmanager /etc/prometheus/alertmanager.yml", Binaries: "alertmanager", Ports: []int{9093}},
	{Name: "node_exporter", Services: "prometheus-node-exporter", Watched: "/var/lib/node_exporter", Binaries: "node_exporter", Ports: []int{9100}},
	{Name: "blackbox_exporter", Services: "prometheus-blackbox-exporter", Config: "/etc/blackbox_exporter /etc/prometheus/blackbox.yml", Binaries: "blackbox_exporter", Ports: []int{9115}},
	{
		Name: "grafana", Services: "grafana-server", Config: "/etc/grafana", Watched: "/var/lib/grafana/dashboards /etc/grafana/dashboards",
		Ports: []int{3000}, Modules: "grafana_dashboard grafana_datasource grafana_folder grafana_user grafana_team", Slow: true,
	},
	{Name: "loki", Config: "/etc/loki", Binaries: "loki", Ports: []int{3100}, Slow: true},
	{Name: "promtail", Config: "/etc/promtail", Binaries: "promtail"},
	{Name: "telegraf", Config: "/etc/telegraf", Binaries: "telegraf"},
	{Name: "collectd", Config: "/etc/collectd /etc/collectd.conf /etc/collectd.d"},
	{Name: "filebeat", Config: "/etc/filebeat/filebeat.yml"},
	{Name: "metricbeat", Config: "/etc/metricbeat/metricbeat.yml"},
	{Name: "fluentd", Services: "td-agent", Config: "/etc/td-agent /etc/fluent /etc/fluentd"},
	{Name: "fluent-bit", Services: "td-agent-bit", Config: "/etc/fluent-bit /etc/td-agent-bit"},
	{Name: "vector", Config: "/etc/vector", Binaries: "vector"},
	{Name: "zabbix-agent", Services: "zabbix-agent2", Config: "/etc/zabbix/zabbix_agent*", Ports: []int{10050}},
	{Name: "zabbix-server", Config: "/etc/zabbix/zabbix_server.conf", Ports: []int{10051}, Needs: "mysql postgresql"},
	{Name: "nagios", Services: "nagios[0-9]", Config: "/etc/nagios/nagios.cfg /etc/nagios/conf.d /etc/nagios/objects"},
	{Name: "nrpe", Services: "nagios-nrpe-server", Config: "/etc/nagios/nrpe.cfg /etc/nagios/nrpe.d /etc/nrpe.d", Ports: []int{5666}},
	{Name: "icinga2", Config: "/etc/icinga2", Ports: []int{5665}},
	{Name: "snmpd", Config: "/etc/snmp/snmpd.conf"},
	{Name: "rsyslog", Config: "/etc/rsyslog.conf /etc/rsyslog.d", Notify: true},
	{Name: "syslog-ng", Config: "/etc/syslog-ng", Notify: true},
	{Name: "auditd", Config: "/etc/audit/auditd.conf /etc/audit/rules.d", Commands: Commands{Reload: "augenrules --load"}},

	// The network and the system.
	{Name: "sshd", Services: "ssh", Packages: "openssh-server", Config: "/etc/ssh/sshd_config /etc/ssh/sshd_config.d", Ports: []int{22}, Notify: true, Commands: Commands{Local: "sshd -t, sshd -T"}},
	{Name: "named", Services: "bind9", Packages: "bind bind9", Config: "/etc/named.conf /etc/named /etc/bind", Ports: []int{53}, Commands: Commands{Reload: "rndc reload, rndc reconfig", Local: "named-checkconf, named-checkzone"}},
	{Name: "dnsmasq", Config: "/etc/dnsmasq.conf /etc/dnsmasq.d"},
	{Name: "unbound", Config: "/etc/unbound", Commands: Commands{Reload: "unbound-control reload"}},
	{Name: "coredns", Config: "/etc/coredns/Corefile", Binaries: "coredns"},
	{Name: "pdns", Config: "/etc/powerdns/pdns.conf /etc/powerdns/pdns.d /etc/pdns", Notify: true},
	{Name: "dhcpd", Services: "isc-dhcp-server", Config: "/etc/dhcp/dhcpd.conf"},
	{Name: "chronyd", Services: "chrony", Packages: "chrony", Config: "/etc/chrony.conf /etc/chrony/chrony.conf /etc/chrony/conf.d"},
	{Name: "ntpd", Services: "ntp ntpsec", Config: "/etc/ntp.conf /etc/ntpsec/ntp.conf"},
	{Name: "fail2ban", Config: "/etc/fail2ban", Commands: Commands{Reload: "fail2ban-client reload"}},
	{
		Name: "firewalld", Config: "/etc/firewalld", Clients: "firewall-cmd", Notify: true,
		Commands: Commands{Reload: "firewall-cmd --reload, firewall-cmd --complete-reload"},
	},
	{Name: "nftables", Config: "/etc/nftables.conf /etc/sysconfig/nftables.conf", Notify: true, Commands: Commands{Reload: "nft -f"}},
	{Name: "NetworkManager", Services: "network-manager", Config: "/etc/NetworkManager/NetworkManager.conf /etc/NetworkManager/conf.d", Watched: "/etc/NetworkManager/dispatcher.d", Notify: true},
	{Name: "frr", Config: "/etc/frr", Clients: "vtysh"},
	{Name: "bird", Config: "/etc/bird /etc/bird.conf", Commands: Commands{Reload: "birdc configure"}},
	{Name: "openvpn", Services: "openvpn-server openvpn-client", Config: "/etc/openvpn/*.conf /etc/openvpn/server/*.conf", Watched: "/etc/openvpn/ccd", Ports: []int{1194}, Notify: true},
	{Name: "wg-quick", Config: "/etc/wireguard/*.conf", Notify: true, Commands: Commands{Reload: "wg syncconf"}},
	{Name: "postfix", Config: "/etc/postfix/main.cf /etc/postfix/master.cf", Ports: []int{25}, Commands: Commands{Reload: "postfix reload"}},
	{Name: "dovecot", Config: "/etc/dovecot/dovecot.conf /etc/dovecot/conf.d", Ports: []int{143, 993}, Commands: Commands{Reload: "doveadm reload"}},
	{
		Name: "slapd", Services: "openldap", Data: "/var/lib/ldap", Ports: []int{389, 636}, Clients: "ldapadd ldapmodify ldapsearch ldapdelete", Modules: "ldap_*",
		Commands: Commands{Backup: "slapcat", Restore: "slapadd"},
	},
	{Name: "sssd", Config: "/etc/sssd", Notify: true},
	{Name: "libvirtd", Config: "/etc/libvirt/libvirtd.conf /etc/libvirt/qemu.conf", Clients: "virsh", Modules: "virt virt_*", Notify: true},
	{
		Name: "slurmctld", Config: "/etc/slurm/slurm.conf", Ports: []int{6817}, Clients: "scontrol sinfo squeue",
		Commands: Commands{Reload: "scontrol reconfigure", Drain: "scontrol update state=drain", Undrain: "scontrol update state=resume, scontrol update state=idle"},
	},
	{Name: "iptables", Services: "ip6tables netfilter-persistent ufw ipset", Notify: true},
	{Name: "networking", Services: "network", Notify: true},
	{Name: "tuned", Notify: true},
	{Name: "cron", Services: "crond", Watched: "/etc/crontab /etc/cron.*"},
	{Name: "systemd-sysctl", Services: "procps", Config: "/etc/sysctl.conf /etc/sysctl.d", Notify: true},
	{Name: "systemd-journald", Config: "/etc/systemd/journald.conf /etc/systemd/journald.conf.d", Notify: true},
	{Name: "systemd-resolved", Config: "/etc/systemd/resolved.conf /etc/systemd/resolved.conf.d", Notify: true},
	{Name: "systemd-timesyncd", Config: "/etc/systemd/timesyncd.conf /etc/systemd/timesyncd.conf.d", Notify: true},
	{Name: "systemd-networkd", Config: "/etc/systemd/network", Notify: true, Commands: Commands{Reload: "networkctl reload"}},
}
