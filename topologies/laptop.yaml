# One integrated GPU (Meteor Lake)
version: 1
devices:
  - name: igpu
    model: meteor-lake
