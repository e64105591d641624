package product

var table = []Product{
	{Name: "etcd", Config: "/etc/etcd /etc/etcd.env", Data: "/var/lib/etcd", Binaries: "etcd", Ports: []int{2379, 2380}, Clients: "etcdctl", Quorum: true, Notify: true},
}
