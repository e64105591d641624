# The oldest etcd that etcd_migrate supports.
conda etcd-3.1 etcd=3.1
