; Where the frames of an array lie, as stack.c reads it: a row for each.
function cubewarp__frames_of, array, name
  compile_opt idl2, hidden

  cubewarp__check, array, name, /real
  if size(array, /n_dimensions) eq 0 then cubewarp__fail, name + ' must be an array, not a scalar'
  shape = [size(array, /dimensions, /l64), 1]
  address = 0LL
  status = call_external(cubewarp__library(), 'cubewarp_idl_address', array, address)
  count = n_elements(array) / (shape[0] * shape[1])
  rows = rebin([address, size(array, /type), shape[0:1], 0], 5, count, /sample)
  rows[4, 0] = l64indgen(1, count)
  return, rows
end

; The same for a cube or an array of pointers to images. With a count, one may serve for all.
function cubewarp__frames, frames, name, count
  compile_opt idl2, hidden

  if size(frames, /type) eq 10 then begin
    if ~min(ptr_valid(frames)) then cubewarp__fail, name + ' holds a pointer to nothing'
    rows = cubewarp__frames_of(*frames[0], name)
    for i = 1LL, n_elements(frames) - 1 do rows = [[rows], [cubewarp__frames_of(*frames[i], name)]]
  endif else rows = cubewarp__frames_of(frames, name)
  return, n_elements(count) gt 0 ? cubewarp__each(rows, 5, name, count) : rows
end

; A row of `width` values for each of `count` frames, from one for all or one for each.
function cubewarp__each, values, width, name, count
  compile_opt idl2, hidden

  given = n_elements(values)
  if given ne width && given ne width * count then $
    cubewarp__fail, name + ' must be given once or once a frame; the number of frames is ' + $
                    strtrim(count, 2)
  return, reform(values[l64indgen(width * count) mod given], width, count)
end

; Allocates the results and has the library fill them. stack.c reads what is passed here.
;
; settings   whether to drizzle, PIXFRAC, SIGMA and ROUNDS
; MAPS       for each frame the address of a map that takes the place of its matrix, or 0
function cubewarp__run_stack, images, matrices, settings, method, filter, weight, variance, $
    antialias=antialias, blank=blank, conserve_flux=conserve_flux, device=device, double=double, $
    maps=maps, match_background=match_background, missing=missing, offsets=offsets, $
    scales=scales, size=out_size, skip_missing=skip_missing, variances=variances, weights=weights
  compile_opt idl2, hidden

  rows = cubewarp__frames(images, 'Images')
  count = n_elements(rows) / 5
  frames = lon64arr(16, count)
  places = dblarr(9, count)
  frames[0, 0] = rows
  if n_elements(matrices) gt 0 && ~array_equal(([size(matrices, /dimensions), 0])[0:1], [3, 2]) then $
    cubewarp__fail, 'Matrices must be an array [3, 2] or [3, 2, frames]'
  places[0, 0] = cubewarp__each(cubewarp__given(matrices, 'Matrices', [1, 0, 0, 0, 1, 0]), 6, $
                                'Matrices', count)
  by_pixel = size(weights, /type) eq 10 || size(weights, /n_dimensions) gt 1
  if by_pixel then frames[5, 0] = cubewarp__frames(weights, 'WEIGHTS', count)
  places[6, 0] = cubewarp__each(by_pixel ? 1d : cubewarp__given(weights, 'WEIGHTS', 1), 1, $
                                'WEIGHTS', count)
  places[7, 0] = cubewarp__each(cubewarp__given(scales, 'SCALES', 1), 1, 'SCALES', count)
  places[8, 0] = cubewarp__each(cubewarp__given(offsets, 'OFFSETS', 0), 1, 'OFFSETS', count)
  if n_elements(variances) gt 0 then frames[10, 0] = cubewarp__frames(variances, 'VARIANCES', count)
  if n_elements(maps) gt 0 then frames[15, 0] = cubewarp__each(maps, 1, 'MAPS', count)

  shape = rows[2:3]
  if n_elements(out_size) gt 0 && n_elements(out_size) ne 2 then $
    cubewarp__fail, 'SIZE must have two lengths'
  for i = 0, n_elements(out_size) - 1 do shape[i] = cubewarp__length(out_size[i], 'SIZE')
  if product(double(shape)) gt 2d^56 then cubewarp__fail, 'the result is too large for any memory'
  ; FLOAT for integers up to 16 bits, and DOUBLE for wider ones.
  floating = [0, 4, 4, 5, 4, 5, 0, 0, 0, 0, 0, 0, 4, 5, 5, 5]
  type = keyword_set(double) ? 5 : max(floating[rows[1, *]])
  image = make_array(dimension=shape, type=type, /nozero)
  new_weight = make_array(dimension=shape, type=type, /nozero)
  if n_elements(variances) gt 0 then new_variance = make_array(dimension=shape, type=type, /nozero)
  result = [cubewarp__frames_of(image, ''), cubewarp__frames_of(new_weight, ''), $
            n_elements(variances) gt 0 ? cubewarp__frames_of(new_variance, '') : lon64arr(5)]

  if n_elements(missing) gt 0 then cubewarp__check, missing, 'MISSING', /single
  if n_elements(blank) gt 0 then cubewarp__check, blank, 'BLANK', /single, /real
  types = long([size(missing, /type), size(blank, /type)])
  numbers = [double(count), settings, keyword_set(match_background), keyword_set(conserve_flux), $
             keyword_set(skip_missing), n_elements(antialias) eq 0 || keyword_set(antialias)]
  names = [cubewarp__name(method, 'METHOD'), cubewarp__name(filter, 'FILTER'), $
           cubewarp__name(device, 'DEVICE')]
  status = call_external(cubewarp__library(), 'cubewarp_idl_combine', frames, places, result, $
                         numbers, names, types, types[0] ne 0 ? missing : 0, $
                         types[1] ne 0 ? blank : 0)
  if status ne 0 then cubewarp__fail
  weight = temporary(new_weight)
  if n_elements(variances) gt 0 then variance = temporary(new_variance)
  return, temporary(image)
end

; The same, where HEADERS and GRID may place the frames.
function cubewarp__combine, images, matrices, settings, method, filter, weight, variance, $
    blank=blank, grid=grid, headers=headers, _ref_extra=extra
  compile_opt idl2, hidden

  if n_elements(headers) eq 0 && n_elements(grid) eq 0 then $
    return, cubewarp__run_stack(images, matrices, settings, method, filter, weight, variance, $
                                blank=blank, _strict_extra=extra)
  if n_elements(headers) eq 0 || n_elements(grid) eq 0 || n_elements(matrices) gt 0 then $
    cubewarp__fail, 'give HEADERS and GRID together, in place of Matrices'
  rows = cubewarp__frames(images, 'Images')
  count = n_elements(rows) / 5
  all = cubewarp__headers(headers)
  if n_elements(all) ne count then $
    cubewarp__fail, 'HEADERS must be given once a frame; the number of frames is ' + strtrim(count, 2)
  all.add, grid
  placed = cubewarp__world('place', all, [(rows[2:3, *])[*], 0, 0], dblarr(3, 2, count))
  maps = placed.maps[0:count - 1]
  catch, error
  if error ne 0 then begin
    catch, /cancel
    cubewarp__release, maps
    message, !error_state.msg, /noname
  endif

  if n_elements(blank) gt 0 then marker = blank $
  else cubewarp__blank, placed.header, fix(0, type=rows[1]), marker
  result = cubewarp__run_stack(images, placed.numbers, settings, method, filter, weight, variance, $
                               blank=marker, maps=maps, size=placed.size, _strict_extra=extra)
  catch, /cancel
  cubewarp__release, maps
  return, temporary(result)
end
