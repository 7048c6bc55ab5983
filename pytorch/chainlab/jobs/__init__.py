"""Running commands here or on a cluster, and the locks that keep runs apart."""
