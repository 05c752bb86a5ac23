site_name: symlax
site_description: From equations of motion to a proved Lax pair
theme:
  name: readthedocs
validation:
  anchors: warn
