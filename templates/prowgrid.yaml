# yaml-language-server: $schema=../schema/template.json
# Where jobs get prowgrid's own programs. The module is not yet published: change these two lines to where yours is.
vars:
  prowgridModule: github.com/prowgrid/prowgrid
  prowgridVersion: v0.1.0
